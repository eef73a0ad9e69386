#pragma once

#include "core/git/git_folder.h"

#include <memory>

struct git_repository;

namespace sandpiper {

/// The author of a commit that Sandpiper makes for a user whom git does not know.
constexpr std::string_view unnamedAuthor = "Sandpiper <sandpiper@sandbox.invalid>";

/// A repository of the user's that takes a sandbox's commits. Only objects and branches are written: no hook runs,
/// and the working files and the index are left alone.
class CommitImport
{
public:
    /// Opens the repository. `folder` is the top of a work tree, or a git folder.
    [[nodiscard]] static Result<CommitImport> open(const std::string &folder);

    [[nodiscard]] static Result<void> checkBranchName(const std::string &branch);

    /// Makes an empty repository.
    [[nodiscard]] static Result<CommitImport> create(const std::string &folder);

    /// Returns the folders that have the repository's objects.
    [[nodiscard]] std::vector<std::string> objectFolders() const;
    [[nodiscard]] bool hasCommit(const ObjectId &commit) const;
    [[nodiscard]] std::optional<ObjectId> head() const;

    /// Returns the user as "Name <address>", or Sandpiper if git does not know them.
    [[nodiscard]] std::string author() const;

    /// Copies what the repository lacks of the history that leads to `tip`. Everything is checked before anything is
    /// written.
    [[nodiscard]] Result<void> copy(ObjectStore &source, const ObjectId &tip, const Call &call);

    /// Copies these commits and no earlier ones, as a shallow clone has them. The last becomes HEAD and fills the
    /// index.
    [[nodiscard]] Result<void> startWith(ObjectStore &source, const std::vector<GitCommit> &commits,
                                         const std::string &branch, const Call &call);

    /// Returns the paths at which a commit that has been copied has submodules, and HEAD has none.
    [[nodiscard]] Result<std::vector<std::string>> submodulesAddedBy(const ObjectId &commit) const;

    /// Returns the branch's commit, or nullopt if there is no such branch.
    [[nodiscard]] std::optional<ObjectId> tipOf(const std::string &branch) const;

    /// Makes the branch, or moves it from `expected` unless it is checked out.
    [[nodiscard]] Result<void> setBranch(const std::string &branch, const ObjectId &tip,
                                         std::optional<ObjectId> expected);

private:
    CommitImport(std::shared_ptr<git_repository> repository, std::string folder);

    [[nodiscard]] Result<void> copy(ObjectStore &source, const ObjectId &tip, const std::set<ObjectId> &unwanted,
                                    const Call &call);

    std::shared_ptr<git_repository> m_repository;
    std::string m_folder;
};

} // namespace sandpiper
