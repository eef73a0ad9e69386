#pragma once

#include "core/workspace/omission.h"
#include "core/workspace/transfer.h"

#include <set>

namespace sandpiper {

/// Reports on a folder's transfer. Its paths are relative to that folder.
struct FolderReport
{
    size_t files = 0;
    std::set<std::string> clashes; ///< Files that were there already, and were left as they are.
    std::vector<Omission> leftOut;
};

struct FolderOptions
{
    Overwrite overwrite = Overwrite::No;
    std::set<std::string> only; ///< If not empty, no other file is moved: for a second run, once clashes are settled.
};

/// Downloads a folder to `destination`, which is created or added to. No link below it is followed. Of
/// the folder's own links, only those that stay inside it are made.
[[nodiscard]] Result<FolderReport> downloadFolder(Files &files, const std::string &folder,
                                                  const std::string &destination, const FolderOptions &options,
                                                  const Call &call);

/// Uploads a folder. Links are uploaded as links.
[[nodiscard]] Result<FolderReport> uploadFolder(Files &files, const std::string &source, const std::string &destination,
                                                const FolderOptions &options, const Call &call);

} // namespace sandpiper
