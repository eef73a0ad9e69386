#pragma once

#include "core/backends/common/host_context.h"

namespace sandpiper {

/// Returns the real path of a local folder that the user offers as a workspace, or fails if a sandbox may not have it.
[[nodiscard]] Result<std::string> checkWorkspace(const std::string &folder, const HostContext &context);

/// Works like checkWorkspace(), for something to mount, which may also be a single file.
[[nodiscard]] Result<std::string> checkMountSource(const std::string &source, const HostContext &context);

/// Checks a workspace folder on another machine. Both `real` and the account's `home` must have their links resolved.
[[nodiscard]] Result<std::string> checkRemoteWorkspace(const std::string &real, const std::string &home);

/// Returns the top of the git repository that a folder on this computer is in. Git itself is not asked: the
/// repository's configuration could make it run anything.
[[nodiscard]] Result<std::string> repositoryAround(const std::string &realFolder);

} // namespace sandpiper
