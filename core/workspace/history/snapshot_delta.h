#pragma once

#include "core/workspace/history/snapshot.h"

namespace sandpiper {

/// How a snapshot differs from an earlier one, so that storing it costs what has changed and not what there is.
struct SnapshotDelta
{
    int base = 0; ///< The number of a checkpoint that is stored whole.
    std::vector<std::string> removed;
    Snapshot changed; ///< The items that are new or differ in any way, and all of the omissions.

    [[nodiscard]] static SnapshotDelta between(int baseNumber, const Snapshot &base, const Snapshot &later);
    [[nodiscard]] Snapshot appliedTo(Snapshot baseSnapshot) const;

    [[nodiscard]] std::string toBytes() const;
    /// Returns whether stored bytes are a delta, and not a whole snapshot.
    [[nodiscard]] static bool isIn(std::string_view bytes);
    [[nodiscard]] static Result<SnapshotDelta> fromBytes(std::string_view bytes);
};

} // namespace sandpiper
