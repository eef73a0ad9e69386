#pragma once

#include "core/base/formats/json.h"
#include "core/model/sessions/session.h"

namespace sandpiper::engine {

/// What an inspected container's settings leave open, worst first.
[[nodiscard]] std::vector<Exposure> exposuresOfContainer(JsonView facts, const std::vector<Mount> &mounts);

/// The one that it was made with or, if that is "none", one that it has been connected to since.
[[nodiscard]] std::string networkOfContainer(JsonView facts);

/// From its HostConfig.
[[nodiscard]] ResourceLimits limitsOfContainer(JsonView config);

} // namespace sandpiper::engine
