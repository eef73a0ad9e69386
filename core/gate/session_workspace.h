#pragma once

#include "core/gate/session_handle.h"
#include "core/workspace/history/workspace.h"

namespace sandpiper {

/// Returns a session's work directory with its checkpoints. It reads the session as the handle does, and never changes
/// it.
[[nodiscard]] Workspace workspaceOf(const std::shared_ptr<SessionHandle> &session);

/// Whether a checkpoint may be taken automatically: the session is an agent's workspace, and reading it disturbs
/// nothing.
[[nodiscard]] bool suitsAutoCheckpoints(const SessionHandle &session);

} // namespace sandpiper
