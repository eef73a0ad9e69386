#pragma once

#include "core/base/call.h"

namespace sandpiper {

/// Gives each object and pack of a repository a second name under `copyFolder`, by a hard link. That takes no room, and
/// keeps them when the repository's own `git gc` deletes them. It fails, leaving nothing, across file systems.
[[nodiscard]] Result<void> linkGitObjects(const std::string &objectsFolder, const std::string &copyFolder,
                                          const Call &call);

} // namespace sandpiper
