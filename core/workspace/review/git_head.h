#pragma once

#include "core/workspace/review/snapshot.h"

#include <memory>

namespace sandpiper {

struct GitHead
{
    ObjectId commit = {};
    Snapshot snapshot;
    std::shared_ptr<ObjectStore> objects;
};

constexpr std::uint64_t largestGitHistory = gibibyte;

/// The commit that the workspace's own repository is at, read as data: its objects are copied to `copyFolder`, and its
/// configuration, alternates and any pointer to a .git elsewhere are never looked at.
[[nodiscard]] Result<GitHead> readGitHead(Files &files, const std::string &root, const std::string &copyFolder,
                                          const Call &call);

struct GitTreeEntry
{
    unsigned mode = 0;
    std::string name;
    ObjectId id = {};
};

/// Refuses a name that git would not check out.
[[nodiscard]] Result<std::vector<GitTreeEntry>> parseGitTree(std::string_view bytes);

/// Whether a git configuration says no more than `git init` or `git clone` and a name would.
[[nodiscard]] bool isPlainGitConfig(std::string_view text);

} // namespace sandpiper
