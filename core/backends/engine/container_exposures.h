#pragma once

#include "core/base/json.h"
#include "core/model/session.h"

namespace sandpiper {

/// What an inspected container's settings leave open, worst first.
[[nodiscard]] std::vector<Exposure> exposuresOfContainer(JsonView facts, const std::vector<Mount> &mounts);

/// From its HostConfig.
[[nodiscard]] ResourceLimits limitsOfContainer(JsonView config);

} // namespace sandpiper
