#pragma once

#include "core/backends/kubernetes/cluster.h"
#include "core/model/activity.h"
#include "core/model/sessions/session.h"

/// What a pod's own description says.
namespace sandpiper::kubernetes {

/// A session for its main container, named as the pod, and then one named POD:CONTAINER for each other.
[[nodiscard]] std::vector<SessionInfo> sessionsOfPod(JsonView pod, const Cluster &cluster);

/// The sandbox that a volume claim of ours keeps while it has no pod.
[[nodiscard]] SessionInfo sessionOfClaim(JsonView claim, const Cluster &cluster);

[[nodiscard]] std::string podNameOf(const SessionInfo &session);

/// The id of its main session.
[[nodiscard]] std::string idOfPod(JsonView pod);

/// The container that a session stands for.
[[nodiscard]] JsonView containerOf(JsonView pod, const SessionInfo &session);

[[nodiscard]] SessionDetails detailsOf(JsonView pod, JsonView container);
[[nodiscard]] ResourceLimits limitsOf(JsonView container);

/// Why it does not run: in a few words, and as the cluster put it. Both are empty if nothing is wrong.
struct PendingReason
{
    std::string words;
    std::string message;
    bool isLasting = false; ///< Waiting will not help.
    bool lacksVolume = false;
};
[[nodiscard]] PendingReason pendingReasonOf(JsonView pod, JsonView container);

/// The status of the one that keeps the pod from starting. Null if there is none.
[[nodiscard]] JsonView failingInitContainerOf(JsonView pod);

/// "512Mi", "250m", "1e3".
[[nodiscard]] std::optional<double> quantityIn(JsonView value);

[[nodiscard]] ActivityEvent activityOfEvent(JsonView event, const SessionInfo &session);

} // namespace sandpiper::kubernetes
