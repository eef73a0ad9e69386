#pragma once

#include "core/base/formats/json.h"
#include "core/model/sessions/session.h"

namespace sandpiper::kubernetes {

/// By its settings, worst first. Its network always counts as open: whether a cluster enforces a NetworkPolicy shows
/// only by trying.
[[nodiscard]] std::vector<Exposure> exposuresOf(JsonView pod, JsonView container, const std::vector<Mount> &mounts);

/// Whether Sandpiper made it with a NetworkPolicy that allows nothing.
[[nodiscard]] bool wantsNoNetwork(JsonView pod);

constexpr const char *networkLabel = "sandpiper.network";

} // namespace sandpiper::kubernetes
