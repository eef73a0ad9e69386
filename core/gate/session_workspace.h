#pragma once

#include "core/gate/session_handle.h"
#include "core/workspace/history/workspace.h"

namespace sandpiper {

/// Returns a session's work directory with its checkpoints. It reads the session as the handle does, and never changes
/// it.
[[nodiscard]] Workspace workspaceOf(const std::shared_ptr<SessionHandle> &session);

/// Returns the git folders that Sandpiper made for a session, by their work trees' folders in the workspace.
[[nodiscard]] Result<std::map<std::string, PrivateRepository>> privateRepositoriesOf(const SessionHandle &session);

/// Returns the user's folder on this computer that the session's work is for, or an empty string if none is known.
[[nodiscard]] std::string projectOf(const SessionHandle &session);

/// Notes what could not be found out once the session is gone.
[[nodiscard]] Result<void> noteOrigin(const std::shared_ptr<SessionHandle> &session, const Call &call);

/// Keeps what a review needs of a session that is about to be removed, if Sandpiper already keeps copies of its files.
/// A failure is only logged, because it must not keep anyone from removing a sandbox.
void keepLastState(const std::shared_ptr<SessionHandle> &session, const Call &call);

/// Whether a checkpoint may be taken automatically: the session is an agent's workspace, and reading it disturbs
/// nothing.
[[nodiscard]] bool suitsAutoCheckpoints(const SessionHandle &session);

} // namespace sandpiper
