#pragma once

#include "core/workspace/history/comparison.h"

namespace sandpiper {

/// Joins each added file to a deleted one that has the same contents or, if there are not too many, at least half the
/// same lines.
[[nodiscard]] Result<void> findRenames(std::vector<Change> &changes, const Side &before, const Side &after,
                                       const Call &call);

} // namespace sandpiper
