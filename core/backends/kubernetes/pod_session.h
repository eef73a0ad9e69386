#pragma once

#include "core/backends/kubernetes/cluster.h"
#include "core/model/sessions/session.h"

namespace sandpiper::kubernetes {

[[nodiscard]] std::unique_ptr<Session> openPod(std::shared_ptr<Cluster> cluster, const SessionInfo &info);

} // namespace sandpiper::kubernetes
