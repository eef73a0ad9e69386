#pragma once

#include "core/gate/session_handle.h"
#include "core/store/session_figures.h"

namespace sandpiper {

/// Counts how a session's files differed at the last look from the first. It reads only what Sandpiper has kept.
[[nodiscard]] Result<ChangeCount> countChanges(const std::shared_ptr<SessionHandle> &session, const Call &call);

} // namespace sandpiper
