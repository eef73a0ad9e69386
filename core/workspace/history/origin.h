#pragma once

#include "core/workspace/history/checkpoints.h"

namespace sandpiper {

/// What is known of where a session's work came from, and could not be found out later.
struct Origin
{
    std::string project; ///< The user's folder on this computer.
    std::string workDir;
    std::optional<Timestamp> createdAt;
    std::optional<ObjectId> startCommit;
    std::optional<ObjectId> firstHead; ///< Where HEAD was at the first look, if nothing better was known.
    std::string forkOf;                ///< The source's address.

    /// Loads the origin, which is empty if nothing has been noted.
    [[nodiscard]] static Result<Origin> load(const Checkpoints &checkpoints);
    [[nodiscard]] static Result<void> edit(const Checkpoints &checkpoints, const std::function<void(Origin &)> &change,
                                           const Call &call);
};

} // namespace sandpiper
