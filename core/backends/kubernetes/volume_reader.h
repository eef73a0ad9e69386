#pragma once

#include "core/backends/kubernetes/cluster.h"

namespace sandpiper::kubernetes {

// A volume can be read only through a pod. These manage the helper pod that does so for a stopped sandbox.

[[nodiscard]] std::string readerNameOf(const std::string &sandboxName);
/// Returns the name of the sandbox that a pod of this name would read, or an empty string.
[[nodiscard]] std::string sandboxReadBy(const std::string &podName);
/// Returns the helper as a session. Its id says which sandbox it reads.
[[nodiscard]] SessionInfo readerOf(const SessionInfo &sandbox);

/// Runs a helper with the volumes of `pod`, read-only and at the same paths. It is deleted with `owner`.
[[nodiscard]] Result<void> startReader(Cluster &cluster, const SessionInfo &sandbox, const Json &pod, JsonView owner,
                                       const Call &call);
[[nodiscard]] Result<void> removeReader(Cluster &cluster, const SessionInfo &sandbox, const Call &call);

constexpr const char *readerLabel = "sandpiper.reader";

} // namespace sandpiper::kubernetes
