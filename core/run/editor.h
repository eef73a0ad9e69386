#pragma once

#include "core/gate/session_handle.h"

namespace sandpiper::run {

/// A file or folder of a session, ready to be opened in the user's own editor.
struct EditorTarget
{
    std::string path; ///< On this computer.

    /// A line for each changed file that an editor might run, or one that says why those are not known. The user must
    /// see them before the editor opens.
    std::vector<std::string> warnings;
};

/// Succeeds if the session's files are a folder on this computer, and otherwise fails with the reason. Does no I/O.
[[nodiscard]] Result<void> checkOpensInEditor(const SessionHandle &session);

/// `file` is as the session sees it, or relative to its work directory.
[[nodiscard]] Result<EditorTarget> findForEditor(const std::shared_ptr<SessionHandle> &session, const std::string &file,
                                                 const Call &call);

enum class EditorPlace { Desktop, Terminal };

/// Returns the command that opens the path: $VISUAL, on a terminal also $EDITOR, or else an editor that is installed.
[[nodiscard]] Result<std::vector<std::string>> editorCommandFor(const std::string &path, EditorPlace place,
                                                                const Environment &environment);

} // namespace sandpiper::run
