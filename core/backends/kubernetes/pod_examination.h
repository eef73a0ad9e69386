#pragma once

#include "core/backends/kubernetes/cluster.h"
#include "core/model/sessions/examination.h"

namespace sandpiper::kubernetes {

class PodExamination final : public Examination
{
public:
    PodExamination(std::shared_ptr<Cluster> cluster, const SessionInfo &session);

    Result<Declaration> declaration(const Call &call) override;
    Result<SessionInfo> makeProbeSandbox(const std::string &allowed, const Call &call) override;

    /// Tests the network between pods, since a NetworkPolicy never applies to a pod's own node, and this computer may
    /// be unreachable.
    Result<std::optional<NetworkTrial>> tryNetwork(Commands &probeSandbox, const Call &call) override;

private:
    std::shared_ptr<Cluster> m_cluster;
    const SessionInfo &m_session;
};

} // namespace sandpiper::kubernetes
