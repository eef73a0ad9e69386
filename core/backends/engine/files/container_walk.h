#pragma once

#include "core/backends/engine/files/archive_files.h"

namespace sandpiper::engine {

/// Walks a tree in a container. Each mount is read in the quickest way that nothing inside can falsify: directly if it
/// is a folder of this computer, and otherwise through the engine. `memory`, if not null, is used for a tmpfs.
[[nodiscard]] Result<void> walkContainer(ArchiveFiles &archive, Files *memory, const std::string &root,
                                         const TreeVisitor &visitor, const Call &call);

/// Works like walkContainer() without `memory`, and gives owners as the container knows them.
[[nodiscard]] Result<void> walkThroughEngine(ArchiveFiles &archive, const std::string &root, const TreeVisitor &visitor,
                                             const Call &call);

} // namespace sandpiper::engine
