#pragma once

#include "core/model/sessions/session.h"

namespace sandpiper {

/// Returns the session for the subfolder `name` of `root`. Does no I/O.
[[nodiscard]] SessionInfo describeFolder(const std::string &hostName, const std::string &root, const std::string &name);

/// Returns a session for each subfolder of `root` that is not hidden. `files` may be local or remote.
[[nodiscard]] Result<std::vector<SessionInfo>> workspacesIn(Files &files, const std::string &root,
                                                            const std::string &hostName, const Call &call);
[[nodiscard]] SessionDetails folderDetails(const std::string &folder);

} // namespace sandpiper
