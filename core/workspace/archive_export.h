#pragma once

#include "core/model/files.h"
#include "core/workspace/omission.h"

#include <map>

namespace sandpiper {

/// Writes all that is below `root` as a tar.gz with one folder, `top`, and returns what could not be read. No file in
/// it is set-user-id. The call's progress counts the bytes read.
[[nodiscard]] Result<std::vector<Omission>> writeWorkspaceArchive(Files &files, const std::string &root,
                                                                  const std::string &top, const ByteSink &sink,
                                                                  const Call &call);

/// Writes texts, by name, as a tar.gz with one folder, `top`.
[[nodiscard]] Result<void> writeTextArchive(const std::map<std::string, std::string> &texts, const std::string &top,
                                            const ByteSink &sink);

} // namespace sandpiper
