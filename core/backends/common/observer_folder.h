#pragma once

#include "core/base/result.h"

#include <string>

namespace sandpiper {

/// Makes the folder for a sandbox's observer, unless it is there. Returns the part that the sandbox is to mount.
[[nodiscard]] Result<std::string> prepareObserverFolder(const std::string &folder);

} // namespace sandpiper
