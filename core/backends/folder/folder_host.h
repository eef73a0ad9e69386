#pragma once

#include "core/backends/host_context.h"
#include "core/model/host.h"

namespace sandpiper {

/// A folder on this computer, each of whose subfolders is a workspace. Nothing is isolated, so nothing is run.
[[nodiscard]] HostKind folderHostKind();
[[nodiscard]] Result<std::unique_ptr<Host>> makeFolderHost(const HostConfig &config, const HostContext &context);

/// Each subfolder of `root` that is not hidden, wherever `files` are.
[[nodiscard]] Result<std::vector<SessionInfo>> workspacesIn(Files &files, const std::string &root,
                                                            const std::string &hostName, const Call &call);
[[nodiscard]] SessionDetails folderDetails(const std::string &folder);

} // namespace sandpiper
