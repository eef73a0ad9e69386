#pragma once

#include "core/git/git_attributes.h"
#include "core/git/git_index.h"
#include "core/git/git_trees.h"
#include "core/git/repository_copy.h"
#include "core/workspace/history/comparison.h"

namespace sandpiper {

/// Gives the repository whose work tree is this folder of the workspace.
using RepositoryFinder = std::function<Result<std::shared_ptr<RepositoryCopy>>(const std::string &folder)>;

/// Returns a commit of the repository at `folder` as a state of the workspace, with the files of its submodules. Given
/// the working `files`, it is as git would check it out beside them: with their line ends, and without what a sparse
/// checkout leaves out.
[[nodiscard]] Result<Side> sideOfCommit(const RepositoryFinder &find, const std::string &folder,
                                        const GitCommit &commit, const Side *files, const Call &call);

/// Compares two trees of a repository at `folder`. The sides have only what differs.
[[nodiscard]] Result<Comparison> compareTrees(const std::shared_ptr<ObjectStore> &objects, const std::string &folder,
                                              GitTrees::Tree before, GitTrees::Tree after, const RiskRules &rules,
                                              const Call &call);

/// Returns the attributes that a state gives the files of the repository at `folder`. `repository` may be null.
[[nodiscard]] Result<GitAttributes> attributesIn(const Side &side, const std::string &folder,
                                                 const RepositoryCopy *repository, const Call &call);

/// Returns the refs that a snapshot has of the repository at `folder`.
[[nodiscard]] GitRefs refsIn(const Snapshot &snapshot, const std::string &folder);

/// Returns a path of the workspace from `folder`, or nullopt if it is not below that.
[[nodiscard]] std::optional<std::string> pathWithin(const std::string &file, const std::string &folder);

} // namespace sandpiper
