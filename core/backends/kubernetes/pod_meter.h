#pragma once

#include "core/backends/kubernetes/cluster.h"
#include "core/model/sessions/session.h"

namespace sandpiper::kubernetes {

/// Measures usage through the metrics API or else the kubelet's summary, and lists processes from inside the pod.
class PodMeter final : public Meter
{
public:
    PodMeter(Cluster &cluster, const SessionInfo &session, Commands &commands);

    Result<Usage> usage(const Call &call) override;
    Result<std::vector<Process>> processes(const Call &call) override;
    Result<void> signal(const Process &process, const std::string &name, const Call &call) override;

private:
    [[nodiscard]] Result<Usage> usageByMetrics(const std::string &container, const Call &call);
    [[nodiscard]] Result<std::shared_ptr<const Json>> summaryOf(const std::string &node, const Call &call);

    Cluster &m_cluster;
    const SessionInfo &m_session;
    Commands &m_commands;
};

} // namespace sandpiper::kubernetes
