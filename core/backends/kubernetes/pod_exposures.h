#pragma once

#include "core/base/formats/json.h"
#include "core/model/sessions/session.h"

namespace sandpiper::kubernetes {

/// Returns the exposures in a pod's settings, worst first. Its network always counts as open, since only a test shows
/// whether a cluster enforces a NetworkPolicy.
[[nodiscard]] std::vector<Exposure> exposuresOf(JsonView pod, JsonView container, const std::vector<Mount> &mounts);

/// Whether Sandpiper made the pod with a NetworkPolicy that allows nothing.
[[nodiscard]] bool wantsNoNetwork(JsonView pod);

constexpr const char *networkLabel = "sandpiper.network";

} // namespace sandpiper::kubernetes
