#pragma once

#include "core/workspace/history/content_store.h"
#include "core/workspace/history/snapshot.h"
#include "core/workspace/risks.h"

#include <set>

namespace sandpiper {

enum class Depth {
    Quick,    ///< A file with the size and times that it had before is taken to be the same, unless its path is risky.
    Thorough, ///< Every file is read.
};

struct ScanOptions
{
    ContentStore &contents;
    const RiskRules &risks;
    const Snapshot &known; ///< An earlier one from the same store, or empty.
    Depth depth = Depth::Quick;
    bool copiesContents = true; ///< If not, files are known only by their names, sizes and times.
    TreeScope scope;
};

/// Returns a scope in which a scan describes these paths just as a whole scan would.
[[nodiscard]] TreeScope scopeAround(const std::set<std::string> &chosen);

/// Takes a snapshot of what is below `root`. The call's progress counts the items seen.
[[nodiscard]] Result<Snapshot> scanWorkspace(Files &files, const std::string &root, const ScanOptions &options,
                                             const Call &call);

/// Visits one path below the root and, if the visitor enters it, all that is below that. It visits nothing if nothing
/// is there.
using PartWalker = std::function<Result<void>(const std::string &file, const TreeVisitor &visitor)>;

/// Works like scanWorkspace(), but looks only at the paths that have changed since `options.known`, and at what is
/// below them.
[[nodiscard]] Result<Snapshot> rescanWorkspace(Files &files, const std::string &root, const ScanOptions &options,
                                               const std::set<std::string> &changed, const PartWalker &walkPart,
                                               const Call &call);

} // namespace sandpiper
