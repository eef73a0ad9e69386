#pragma once

#include "core/backends/common/host_context.h"

namespace sandpiper {

/// The real path of a folder on this computer that the user offers as a workspace, or why a sandbox may not have it.
[[nodiscard]] Result<std::string> checkWorkspace(const std::string &folder, const HostContext &context);

/// The same for a folder on another machine, which like the account's home there has had its links resolved.
[[nodiscard]] Result<std::string> checkRemoteWorkspace(const std::string &real, const std::string &home);

/// The top of the git repository that a folder on this computer is in. Git itself is not asked: the repository's
/// configuration could make it run anything.
[[nodiscard]] Result<std::string> repositoryAround(const std::string &realFolder);

} // namespace sandpiper
