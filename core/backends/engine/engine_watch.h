#pragma once

#include "core/backends/engine/engine.h"
#include "core/model/hosts/host.h"

namespace sandpiper::engine {

/// Lists the containers, then follows the event stream until it or the engine fails.
[[nodiscard]] Result<void> watchEngine(Engine &engine, HostObserver &observer, const Call &call);

/// Returns the engine's past events. Docker remembers its last 256. Podman remembers more, but not which command an
/// exec ran.
[[nodiscard]] Result<std::vector<ActivityEvent>> engineHistory(Engine &engine, Timestamp since, const Call &call);

} // namespace sandpiper::engine
