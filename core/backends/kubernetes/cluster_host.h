#pragma once

#include "core/backends/host_context.h"
#include "core/model/host.h"

namespace sandpiper {

/// One namespace of a Kubernetes cluster, through its API.
[[nodiscard]] HostKind clusterHostKind();
[[nodiscard]] Result<std::unique_ptr<Host>> makeClusterHost(const HostConfig &config, const HostContext &context);

/// One for each context that kubectl would know.
[[nodiscard]] std::vector<FoundHost> kubernetesContexts(const Environment &environment);

} // namespace sandpiper
