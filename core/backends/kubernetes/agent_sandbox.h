#pragma once

#include "core/backends/kubernetes/cluster.h"
#include "core/model/sessions/session.h"

namespace sandpiper::kubernetes {

// These are the objects of kubernetes-sigs/agent-sandbox. Its controller gives a Sandbox a pod unless it is suspended.
inline const std::string sandboxesPath = "/apis/agents.x-k8s.io/v1beta1/namespaces/{}/sandboxes";
inline const std::string sandboxClaimsPath = "/apis/extensions.agents.x-k8s.io/v1beta1/namespaces/{}/sandboxclaims";
inline const std::string warmPoolsPath = "/apis/extensions.agents.x-k8s.io/v1beta1/namespaces/{}/sandboxwarmpools";
constexpr const char *warmSpareLabel = "agents.x-k8s.io/warm-pool-sandbox";
constexpr const char *warmSpareStage = "warm spare";

[[nodiscard]] Result<bool> hasAgentSandbox(Cluster &cluster, const Call &call);

/// Returns a Sandbox as it is listed while it has no pod. It is named as its pod would be.
[[nodiscard]] SessionInfo sessionOfSandbox(JsonView sandbox, const Cluster &cluster);
/// Returns only the name of a claim's Sandbox, and when the claim expires.
[[nodiscard]] SessionInfo sessionOfSandboxClaim(JsonView claim);
/// Fills in what holds for a Sandbox whether or not it has a pod.
void describeAsSandbox(SessionInfo &info, SessionTraits &traits, const std::vector<Mount> &mounts, bool isSpare);
[[nodiscard]] bool isAgentSandbox(const SessionInfo &session);

/// Returns a sentence, with a space after it.
[[nodiscard]] std::string describeWarmPool(JsonView pool);
/// Returns a sentence for each warm pool, or nothing if they cannot be listed.
[[nodiscard]] std::string describeWarmPools(Cluster &cluster, const Call &call);

/// Fails as NotFound if the session's Sandbox is gone.
[[nodiscard]] Result<Json> fetchSandbox(Cluster &cluster, const SessionInfo &session, const Call &call);
/// Returns the pod that the controller would make.
[[nodiscard]] Json podOfSandbox(JsonView sandbox);
/// Suspends, resumes or deletes a Sandbox, and waits until its controller has followed.
[[nodiscard]] Result<void> changeSandbox(Cluster &cluster, const SessionInfo &session, Ability action,
                                         const Call &call);

} // namespace sandpiper::kubernetes
