#pragma once

#include "core/git/repository_copy.h"

namespace sandpiper {

/// What a session's host can tell of its past, beyond its files.
struct WorkspaceSources
{
    using FileUse = std::function<Result<void>(Files &)>;

    /// Finds the repository at a folder of the workspace. If this is unset, there is none.
    std::function<Result<GitLocation>(const std::string &folder, const Call &call)> locateGit;
    /// Is as Session::readImage(). If this is unset, there is no image.
    std::function<Result<void>(const FileUse &read, const Call &call)> readImage;
    std::optional<Timestamp> createdAt;
    bool isGone = false; ///< Its files cannot be read any more, so its last checkpoint stands for the present.
};

} // namespace sandpiper
