#pragma once

#include "core/files/mount_table.h"
#include "core/model/files.h"

namespace sandpiper {

/// Walks a folder of this computer on descriptors, following no link. The caller's thread reads the folders, while all
/// processors describe and examine the files in them.
[[nodiscard]] Result<void> walkOpenFolder(const MountTable &mounts, ReachedFile root, const TreeVisitor &visitor,
                                          const Call &call);

} // namespace sandpiper
