#pragma once

#include "core/backends/engine/engine.h"
#include "core/model/sessions/profile.h"

namespace sandpiper::engine {

/// Changes a running container's limits, holding swap to the memory limit. Fails unless they read back as wanted.
[[nodiscard]] Result<void> changeContainerLimits(EngineClient &client, const std::string &id,
                                                 const ResourceLimits &wanted, const Call &call);

} // namespace sandpiper::engine
