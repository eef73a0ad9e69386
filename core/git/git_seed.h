#pragma once

#include "core/git/git_folder.h"
#include "core/git/git_survey.h"

namespace sandpiper {

/// Makes a git folder on this computer that starts where the user's repository is: with its refs, its index and the
/// settings that describe it. It has no objects, and borrows those at `borrowedObjects`, a path in the sandbox. Any
/// user may write it, so it belongs inside a private folder. Returns the refs.
[[nodiscard]] Result<GitRefs> seedGitFolder(Files &disk, const UserRepository &repository, const std::string &gitFolder,
                                            const std::string &borrowedObjects, const Call &call);

/// Writes HEAD and packed-refs.
[[nodiscard]] Result<void> writeGitRefs(const std::string &gitFolder, const GitRefs &refs);

} // namespace sandpiper
