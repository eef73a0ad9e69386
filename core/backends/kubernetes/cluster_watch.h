#pragma once

#include "core/backends/kubernetes/cluster.h"
#include "core/model/hosts/host.h"

namespace sandpiper::kubernetes {

inline const std::string podEventsQuery = "fieldSelector=involvedObject.kind%3DPod&";

/// Implements Host::watch. Without permission to see anything but pods, it continues without that. `setNote` is given
/// what is missing, and the state of any warm pools.
[[nodiscard]] Result<void> watchCluster(Cluster &cluster, HostObserver &observer,
                                        const std::function<void(std::string)> &setNote, const Call &call);

} // namespace sandpiper::kubernetes
