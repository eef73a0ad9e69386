#pragma once

#include "core/workspace/history/snapshot.h"

namespace sandpiper {

/// One path in two snapshots. Null where it is not there.
struct Difference
{
    const TreeItem *before = nullptr;
    const TreeItem *after = nullptr;
    bool isUncertain = false; ///< It may have been there before, where that snapshot could not see.

    [[nodiscard]] const std::string &file() const { return (after ? after : before)->file; }
};

/// Returns whether two items have the same type and the same contents or target. Files of which there is no copy are
/// compared by size and time.
[[nodiscard]] bool haveSameContents(const TreeItem &one, const TreeItem &other);

/// Returns whether the modes differ, and false if either is unknown. With `asGitSeesIt`, only the owner's execute bit
/// counts.
[[nodiscard]] bool differInMode(const TreeItem &one, const TreeItem &other, bool asGitSeesIt);

/// Returns a text that differs between two versions of a path whenever a reviewer would see a difference.
[[nodiscard]] std::string digestOf(const TreeItem &item);

/// Returns every path that differs, folders too, in order. What `after` could not see is not taken for deleted.
[[nodiscard]] std::vector<Difference> differencesBetween(const Snapshot &before, const Snapshot &after);

} // namespace sandpiper
