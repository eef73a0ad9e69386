#pragma once

#include "core/backends/kubernetes/cluster.h"
#include "core/model/hosts/host.h"

namespace sandpiper::kubernetes {

inline const std::string ownClaimsQuery = std::string("labelSelector=") + sandboxLabel + "&";
inline const std::string podEventsQuery = "fieldSelector=involvedObject.kind%3DPod&";

/// A namespace's pods, and the claims that stand for sandboxes without one.
class Inventory
{
public:
    using ByName = std::map<std::string, std::vector<SessionInfo>>;

    ByName pods;
    ByName claims;

    [[nodiscard]] std::vector<SessionInfo> sessions() const;
    [[nodiscard]] std::vector<SessionInfo> sessionsNamed(const std::string &name) const;

    /// Converts a cluster event to activity. Returns nullopt if its pod is unknown, or is an earlier pod of the same
    /// name.
    [[nodiscard]] std::optional<ActivityEvent> activityOf(JsonView event) const;
};

/// Implements Host::watch. Without permission to see claims or events, it continues without them and calls `note`.
[[nodiscard]] Result<void> watchCluster(Cluster &cluster, HostObserver &observer,
                                        const std::function<void(const Error &)> &note, const Call &call);

} // namespace sandpiper::kubernetes
