#pragma once

#include "core/workspace/history/snapshot.h"
#include "core/workspace/risks.h"

namespace sandpiper {

enum class Depth {
    Quick,    ///< A file with the size and times that it had before is taken to be the same, unless its path is risky.
    Thorough, ///< Every file is read.
};

struct ScanOptions
{
    ObjectStore &objects; ///< Takes the contents.
    const RiskRules &risks;
    const Snapshot &known; ///< An earlier one from the same store, or empty.
    Depth depth = Depth::Quick;
};

/// Takes a snapshot of what is below `root`. The call's progress counts the items seen.
[[nodiscard]] Result<Snapshot> scanWorkspace(Files &files, const std::string &root, const ScanOptions &options,
                                             const Call &call);

} // namespace sandpiper
