#pragma once

#include "core/backends/host_context.h"

namespace sandpiper {

/// The real path of a folder on this computer that the user offers as a workspace, or why a sandbox may not have it.
[[nodiscard]] Result<std::string> checkWorkspace(const std::string &folder, const HostContext &context);

} // namespace sandpiper
