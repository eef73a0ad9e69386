#pragma once

#include "core/model/files.h"
#include "core/workspace/omission.h"

#include <set>

/// Moves files and folders between this computer and a session, streaming. Nothing is replaced unasked. A call's
/// progress counts the bytes moved.
namespace sandpiper {

enum class Overwrite { No, Yes };

/// Downloads a file. Nothing appears at `destination` until all of it has arrived, and the copy is never executable.
[[nodiscard]] Result<void> downloadFile(Files &files, const std::string &file, const std::string &destination,
                                        Overwrite overwrite, const Call &call);

[[nodiscard]] Result<void> uploadFile(Files &files, const std::string &source, const std::string &destination,
                                      Overwrite overwrite, const Call &call);

/// Makes a file on this computer from what `produce` writes, whole or not at all.
[[nodiscard]] Result<void> saveFile(const std::string &destination, Overwrite overwrite, const ByteProducer &produce);
[[nodiscard]] Result<void> saveText(const std::string &destination, Overwrite overwrite, std::string_view text);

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

/// Downloads a folder to `destination`, which is created or added to. No link is made, and none below it is followed.
[[nodiscard]] Result<FolderReport> downloadFolder(Files &files, const std::string &folder,
                                                  const std::string &destination, const FolderOptions &options,
                                                  const Call &call);

/// Uploads a folder. Links are uploaded as links.
[[nodiscard]] Result<FolderReport> uploadFolder(Files &files, const std::string &source, const std::string &destination,
                                                const FolderOptions &options, const Call &call);

} // namespace sandpiper
