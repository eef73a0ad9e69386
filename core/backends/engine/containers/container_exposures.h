#pragma once

#include "core/base/formats/json.h"
#include "core/model/sessions/session.h"

namespace sandpiper::engine {

/// Returns what an inspected container's settings leave open, worst first.
[[nodiscard]] std::vector<Exposure> exposuresOfContainer(JsonView facts, const std::vector<Mount> &mounts);

/// Returns the network that the container was created with or, if that is "none", one that it was connected to later.
[[nodiscard]] std::string networkOfContainer(JsonView facts);
/// Returns whether a container that runs has been disconnected from all the networks that it had.
[[nodiscard]] bool isDisconnected(JsonView facts);

/// Reads the limits from a container's HostConfig.
[[nodiscard]] ResourceLimits limitsOfContainer(JsonView config);

} // namespace sandpiper::engine
