#pragma once

#include "core/git/git_objects.h"

#include <map>

namespace sandpiper {

/// What each path of a tree is to become. A path with no entry is removed. The entries' names are not used.
using TreeUpdates = std::map<std::string, std::optional<GitTreeEntry>>;

/// A path at which two trees differ, other than a folder.
struct TreeDifference
{
    std::string file;
    std::optional<GitTreeEntry> before;
    std::optional<GitTreeEntry> after;
};

/// Reads and makes the trees of one object store, and reads each only once. A tree that is nullopt is an empty one.
class GitTrees
{
public:
    using Tree = std::optional<ObjectId>;

    static constexpr size_t maxDifferences = 500'000;

    explicit GitTrees(ObjectStore &objects)
        : m_objects(objects)
    {}

    [[nodiscard]] Result<Tree> ofCommit(std::optional<ObjectId> commit);

    /// Returns the entry at a path, or nullopt if there is none.
    [[nodiscard]] Result<std::optional<GitTreeEntry>> find(Tree tree, const std::string &file);

    /// Returns the submodule that a path is in, or nullopt if it is in none.
    [[nodiscard]] Result<std::optional<std::string>> submoduleAround(Tree tree, const std::string &file);

    [[nodiscard]] Result<std::vector<TreeDifference>> differences(Tree before, Tree after, const Call &call);

    /// Stores the tree that the updates make. Fails as Conflict if a file and a folder would have the same name.
    [[nodiscard]] Result<ObjectId> updated(Tree tree, const TreeUpdates &updates);

private:
    using Entries = std::map<std::string, GitTreeEntry, std::less<>>;

    [[nodiscard]] Result<const Entries *> entriesOf(Tree tree);
    [[nodiscard]] Result<void> compare(const std::string &folder, Tree before, Tree after,
                                       std::vector<TreeDifference> &found, const Call &call);
    [[nodiscard]] Result<std::vector<GitTreeEntry>> update(const std::string &folder, Tree tree,
                                                           const TreeUpdates &updates);

    ObjectStore &m_objects;
    std::map<Tree, Entries> m_entries = {{Tree(), Entries()}};
};

} // namespace sandpiper
