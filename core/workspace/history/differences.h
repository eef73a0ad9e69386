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

/// Whether they have the same type and the same contents or target. Files of which there is no copy go by size and
/// time.
[[nodiscard]] bool haveSameContents(const TreeItem &one, const TreeItem &other);

/// False if either mode is unknown. With `asGitSeesIt`, only whether the owner may run it counts.
[[nodiscard]] bool differInMode(const TreeItem &one, const TreeItem &other, bool asGitSeesIt);

/// Every path that differs, folders too, in order. What `after` could not see is not taken for deleted.
[[nodiscard]] std::vector<Difference> differencesBetween(const Snapshot &before, const Snapshot &after);

} // namespace sandpiper
