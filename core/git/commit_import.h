#pragma once

#include "core/git/git_folder.h"

#include <memory>

struct git_repository;

namespace sandpiper {

/// A repository of the user's that takes a sandbox's commits. Only objects and branches are written: no hook runs,
/// and the working files and the index are left alone.
class CommitImport
{
public:
    /// Opens the repository. `folder` is the top of a work tree, or a git folder.
    [[nodiscard]] static Result<CommitImport> open(const std::string &folder);

    [[nodiscard]] static Result<void> checkBranchName(const std::string &branch);

    /// Checks and copies the commits that lead to `tip`, with their files. Returns the ids of the sandbox's own
    /// commits: those in `own`, back to the ones in `known`. What they build on is taken from `borrowed`, which may be
    /// null, if the repository no longer has it.
    [[nodiscard]] Result<std::set<ObjectId>> copy(ObjectStore &own, ObjectStore *borrowed, const ObjectId &tip,
                                                  const std::set<ObjectId> &known, const Call &call);

    /// Returns the paths at which a commit that has been copied has submodules, and HEAD has none.
    [[nodiscard]] Result<std::vector<std::string>> submodulesAddedBy(const ObjectId &commit) const;

    /// Returns the branch's commit, or nullopt if there is no such branch.
    [[nodiscard]] std::optional<ObjectId> tipOf(const std::string &branch) const;

    /// Makes the branch, or moves it from `expected` unless it is checked out.
    [[nodiscard]] Result<void> setBranch(const std::string &branch, const ObjectId &tip,
                                         std::optional<ObjectId> expected);

private:
    CommitImport(std::shared_ptr<git_repository> repository, std::string folder);

    std::shared_ptr<git_repository> m_repository;
    std::string m_folder;
};

} // namespace sandpiper
