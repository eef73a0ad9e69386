#pragma once

#include "core/review/lock_files.h"
#include "core/workspace/history/comparison.h"

namespace sandpiper {

/// What a list shows of one change, beyond its name.
struct ChangeSummary
{
    std::optional<LineCounts> lines; ///< For text. For a folder of packages, each line is one of its files.
    size_t listedFiles = 0;          ///< For a folder of packages, how many of its files changed.
    bool addsSecret = false;
    bool addsInvisible = false;
    std::optional<PackageChanges> packages;
};

/// Reads both sides of a change. What cannot be read or is not text has an empty summary.
[[nodiscard]] ChangeSummary summarise(const Comparison &comparison, const Change &change);

} // namespace sandpiper
