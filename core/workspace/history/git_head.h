#pragma once

#include "core/workspace/history/snapshot.h"

#include <memory>

namespace sandpiper {

struct GitHead
{
    ObjectId commit = {};
    Snapshot snapshot;
    std::shared_ptr<ObjectStore> objects;
};

constexpr std::uint64_t maxGitHistorySize = gibibyte;

/// Where a workspace's repository is.
struct GitLocation
{
    std::shared_ptr<Files> files;
    std::string gitFolder;
    std::string borrowedObjects; ///< The user's objects, for a git folder that Sandpiper made.
    bool isBorrowedHere = false; ///< Those are at that path on this computer, and not among `files`.
};

/// Reads a repository's HEAD commit as plain data: its objects are copied to `copyFolder`, and its configuration,
/// alternates and any pointer to a .git elsewhere are never looked at.
[[nodiscard]] Result<GitHead> readGitHead(const GitLocation &location, const std::string &copyFolder, const Call &call);

/// Returns whether a git configuration says no more than `git init` or `git clone` and a name would.
[[nodiscard]] bool isPlainGitConfig(std::string_view text);

} // namespace sandpiper
