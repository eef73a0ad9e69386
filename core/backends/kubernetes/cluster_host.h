#pragma once

#include "core/backends/common/host_context.h"
#include "core/model/hosts/host.h"

namespace sandpiper::kubernetes {

/// Describes the kind of host that is one namespace of a Kubernetes cluster, reached through its API.
[[nodiscard]] HostKind clusterHostKind();
[[nodiscard]] Result<std::unique_ptr<Host>> makeClusterHost(const HostConfig &config, const HostContext &context);

/// Returns a host for each context that kubectl would know.
[[nodiscard]] std::vector<FoundHost> kubernetesContexts(const Environment &environment);

} // namespace sandpiper::kubernetes
