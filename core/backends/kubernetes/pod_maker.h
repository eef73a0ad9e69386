#pragma once

#include "core/backends/kubernetes/cluster.h"
#include "core/model/hosts/host.h"

/// Making and removing a sandbox's pod, and the claim and the network policy that go with it.
namespace sandpiper::kubernetes {

/// Refuses what a pod cannot be, and gives the ways in which it would be weaker than its profile.
[[nodiscard]] Result<std::vector<std::string>> checkPodSpec(const SandboxSpec &spec);

/// Each of these returns once the pod runs, and otherwise leaves no pod behind.
[[nodiscard]] Result<SessionInfo> createSandbox(Cluster &cluster, const SandboxSpec &spec, const Call &call);
[[nodiscard]] Result<SessionInfo> startFromClaim(Cluster &cluster, JsonView claim, const Call &call);

/// With a network policy first, if its labels ask for one.
[[nodiscard]] Result<Json> runPod(Cluster &cluster, const Json &manifest, const Call &call);

/// The command of a pod that only waits for others. Unlike `sleep` it collects orphans, and ends when it is asked to.
[[nodiscard]] Json idleCommand();

/// Deletes exactly that object, with its network policy if it has one, and waits until it has gone.
[[nodiscard]] Result<void> removePod(Cluster &cluster, JsonView pod, std::chrono::seconds grace, const Call &call);
[[nodiscard]] Result<void> removeClaim(Cluster &cluster, JsonView claim, const Call &call);

} // namespace sandpiper::kubernetes
