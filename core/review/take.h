#pragma once

#include "core/gate/session_handle.h"

/// Imports the commits that a sandbox made in a git folder of its own. The session may be stopped or gone.
namespace sandpiper {

struct TakeRequest
{
    std::string into;   ///< A repository on this computer. If empty, the one that the sandbox worked in.
    std::string branch; ///< If empty, the default.
};

struct TakenBranch
{
    std::string repository;
    std::string branch;
    size_t commits = 0;   ///< Those that the sandbox made, and that no branch before this one has.
    bool hasMoved = true; ///< If not, the branch had them all already.
};

[[nodiscard]] std::string defaultBranchFor(const SessionInfo &session);

/// Returns whether the sandbox has, or had, a git folder of its own in place of one of the user's.
[[nodiscard]] bool hasOwnGitFolder(const SessionHandle &session);

/// Returns whether there are commits that no take has seen.
[[nodiscard]] Result<bool> hasUntakenCommits(SessionHandle &session, const Call &call);

/// Makes a branch of what the sandbox has checked out, and one with a longer name for each other branch, tag,
/// stash or work tree that has further commits. It does so for each repository, submodules too.
[[nodiscard]] Result<std::vector<TakenBranch>> takeCommits(SessionHandle &session, const TakeRequest &request,
                                                           const Call &call);

} // namespace sandpiper
