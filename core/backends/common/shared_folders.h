#pragma once

#include "core/files/rooted_files.h"
#include "core/git/private_git.h"

namespace sandpiper {

/// Looks for the user's repositories in folders of this computer that a sandbox is to write, and prepares its own git
/// folders in their place.
[[nodiscard]] Result<PrivateGitRecord> prepareLocalGit(const std::vector<Mount> &shared, const PrivateGit &git,
                                                       const Call &call);

} // namespace sandpiper
