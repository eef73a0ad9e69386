#pragma once

#include "core/backends/kubernetes/cluster.h"
#include "core/model/session.h"

namespace sandpiper::kube {

[[nodiscard]] std::unique_ptr<Session> openPod(std::shared_ptr<Cluster> cluster, const SessionInfo &info);

} // namespace sandpiper::kube
