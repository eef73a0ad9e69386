#pragma once

#include "core/model/sessions/session.h"

namespace sandpiper::engine {

/// Waits for a container on this computer to start, and returns what it has used by its end or after a second. It reads
/// the container's control groups, because an engine takes longer to measure than some containers live.
[[nodiscard]] Result<Usage> measureStartOf(const std::string &id, const Call &call);

} // namespace sandpiper::engine
