#pragma once

#include "core/workspace/review/snapshot.h"

namespace sandpiper {

enum class Depth {
    Quick,    ///< A file with the size and times that it had before is taken to be the same, unless its path is risky.
    Thorough, ///< Every file is read.
};

/// Takes a snapshot of what is below `root`, and puts the contents in `objects`. `known` is an earlier one from the
/// same store, or empty. The call's progress counts the items seen.
[[nodiscard]] Result<Snapshot> scanWorkspace(Files &files, const std::string &root, ObjectStore &objects,
                                             const Snapshot &known, Depth depth, const Call &call);

} // namespace sandpiper
