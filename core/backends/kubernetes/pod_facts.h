#pragma once

#include "core/backends/kubernetes/cluster.h"
#include "core/model/activity.h"
#include "core/model/sessions/session.h"

/// Reads facts from a pod's description.
namespace sandpiper::kubernetes {

/// Returns a session for the pod's main container, named as the pod, and then one named POD:CONTAINER for each other
/// container.
[[nodiscard]] std::vector<SessionInfo> sessionsOfPod(JsonView pod, const Cluster &cluster);

/// Returns the sandbox that a volume claim of ours keeps while it has no pod.
[[nodiscard]] SessionInfo sessionOfClaim(JsonView claim, const Cluster &cluster);

/// Returns the traits of a sandbox that has no pod at present.
[[nodiscard]] SessionTraits traitsWithoutPod();
/// Says what stopping does to a sandbox that has these folders on volumes.
[[nodiscard]] std::string describeKeepingOnly(const std::string &folders);

[[nodiscard]] std::string podNameOf(const SessionInfo &session);

/// Returns the id of the pod's main session.
[[nodiscard]] std::string idOfPod(JsonView pod);

/// Returns the reference to the object that controls this one if it is of that kind in agent-sandbox, and otherwise
/// null.
[[nodiscard]] JsonView controllerOf(JsonView object, const std::string &kind);

/// Returns the container that a session stands for.
[[nodiscard]] JsonView containerOf(JsonView pod, const SessionInfo &session);

[[nodiscard]] std::vector<Mount> mountsOf(JsonView pod, JsonView container);
[[nodiscard]] SessionDetails detailsOf(JsonView pod, JsonView container);
[[nodiscard]] ResourceLimits limitsOf(JsonView pod, JsonView container);

/// Says why a pod is not running, both in a few words and in the cluster's own message. Both are empty if nothing is
/// wrong.
struct PendingReason
{
    std::string words;
    std::string message;
    bool isLasting = false; ///< Waiting will not help.
    bool lacksVolume = false;
};
[[nodiscard]] PendingReason pendingReasonOf(JsonView pod, JsonView container);

/// Returns the status of the init container that keeps the pod from starting, or null if there is none.
[[nodiscard]] JsonView failingInitContainerOf(JsonView pod);

/// Parses a Kubernetes quantity, such as "512Mi", "250m" or "1e3".
[[nodiscard]] std::optional<double> quantityIn(JsonView value);

[[nodiscard]] ActivityEvent activityOfEvent(JsonView event, const SessionInfo &session);

} // namespace sandpiper::kubernetes
