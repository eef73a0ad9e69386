#pragma once

#include "core/model/files.h"

#include <map>

namespace sandpiper {

struct FolderSizes
{
    struct Size
    {
        std::uint64_t bytes = 0;
        bool isWhole = true; ///< If not, some of it could not be listed, so it is at least this large.
    };

    Size total;
    std::map<std::string, Size> folders; ///< Those directly in the root, by name.
};

/// Adds up the sizes of the files below `root`. It follows no link and reads no file.
[[nodiscard]] Result<FolderSizes> measureFolders(Files &files, const std::string &root, const Call &call);

} // namespace sandpiper
