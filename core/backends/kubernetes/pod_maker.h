#pragma once

#include "core/backends/kubernetes/cluster.h"
#include "core/model/hosts/host.h"

/// Making and removing a sandbox's pod, and the claim and the network policy that go with it.
namespace sandpiper::kubernetes {

/// Refuses a spec that a pod cannot meet, and returns the ways in which the pod would be weaker than its profile.
[[nodiscard]] Result<std::vector<std::string>> checkPodSpec(const SandboxSpec &spec);

/// Each of these returns once the pod runs, and otherwise leaves no pod behind.
[[nodiscard]] Result<SessionInfo> createSandbox(Cluster &cluster, const SandboxSpec &spec, const Call &call);
[[nodiscard]] Result<SessionInfo> startFromClaim(Cluster &cluster, JsonView claim, const Call &call);

/// Runs a pod, first creating a network policy if the pod's labels ask for one.
[[nodiscard]] Result<Json> runPod(Cluster &cluster, const Json &manifest, const Call &call);

/// Waits until a pod runs, and otherwise says why it does not.
[[nodiscard]] Result<Json> awaitRunning(Cluster &cluster, const std::string &name, const Call &call);

/// Returns the pod that starting a stopped sandbox of ours would make.
[[nodiscard]] Result<Json> podOfClaim(JsonView claim);

/// Returns the command of a pod that only waits for others. Unlike `sleep` it reaps orphans, and ends when it is asked
/// to.
[[nodiscard]] Json idleCommand();

/// Deletes exactly that object, with its network policy if it has one, and waits until it has gone.
[[nodiscard]] Result<void> removePod(Cluster &cluster, JsonView pod, std::chrono::seconds grace, const Call &call);
[[nodiscard]] Result<void> removeClaim(Cluster &cluster, JsonView claim, const Call &call);

/// Deletes exactly that object, and waits until it has gone.
[[nodiscard]] Result<void> removeObject(Cluster &cluster, const std::string &collection, JsonView object, Json options,
                                        const Call &call);

} // namespace sandpiper::kubernetes
