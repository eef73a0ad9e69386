#pragma once

#include "core/model/files.h"

/// Moves one file between this computer and a session, streaming. Both fail as Exists rather than replace a file
/// unasked.
namespace sandpiper {

enum class Overwrite { No, Yes };

/// Nothing appears under `destination` until all of it has arrived. What arrives is never executable.
[[nodiscard]] Result<void> downloadFile(Files &files, const std::string &file, const std::string &destination,
                                        Overwrite overwrite, const Call &call);

[[nodiscard]] Result<void> uploadFile(Files &files, const std::string &source, const std::string &destination,
                                      Overwrite overwrite, const Call &call);

} // namespace sandpiper
