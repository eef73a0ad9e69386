#pragma once

#include "core/model/sessions/session.h"

namespace sandpiper {

/// The session for the subfolder `name` of `root`. Does no I/O.
[[nodiscard]] SessionInfo describeFolder(const std::string &hostName, const std::string &root, const std::string &name);

/// Each subfolder of `root` that is not hidden, wherever `files` are.
[[nodiscard]] Result<std::vector<SessionInfo>> workspacesIn(Files &files, const std::string &root,
                                                            const std::string &hostName, const Call &call);
[[nodiscard]] SessionDetails folderDetails(const std::string &folder);

} // namespace sandpiper
