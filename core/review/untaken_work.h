#pragma once

#include "core/review/review.h"
#include "core/review/review_store.h"

namespace sandpiper {

/// Returns whether the sandbox has, or had, a git folder of its own in place of one of the user's.
[[nodiscard]] bool hasOwnGitFolder(const SessionHandle &session);

/// Returns whether such a git folder has commits that no take has seen. It reads no working file.
[[nodiscard]] Result<bool> hasUntakenCommits(SessionHandle &session, const Call &call);

/// Returns whether the work is as it was at its last take.
[[nodiscard]] bool isAllTaken(const Review &review, const TakeLog &log);

/// What removing a session would put at risk.
struct UnsavedWork
{
    bool isUnexported = false;
    bool isUntaken = false; ///< It works for a project of the user's, which does not have all that it did.
};

[[nodiscard]] UnsavedWork unsavedWorkOf(const std::shared_ptr<SessionHandle> &session, const Call &call);

} // namespace sandpiper
