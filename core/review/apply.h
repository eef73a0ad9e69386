#pragma once

#include "core/review/chosen_work.h"

namespace sandpiper {

struct ApplyRequest
{
    std::string into;            ///< A folder on this computer. If empty, the session's project.
    std::set<std::string> paths; ///< See ChosenWork::of().
    Choice choice;
    bool isDryRun = false;
};

struct AppliedFile
{
    enum Outcome {
        Written,
        Merged, ///< The user had changed it too, elsewhere in the file.
        Deleted,
        Conflict,  ///< It has both versions of some lines, between git's conflict markers.
        LeftAlone, ///< It could not be changed, for `reason`.
    };

    std::string file;
    Outcome outcome = Written;
    std::string reason;

    [[nodiscard]] bool needsAttention() const { return outcome >= Conflict; }
};

struct ApplyReport
{
    std::string folder;
    std::vector<AppliedFile>
        files; ///< Those that need attention come first. One that is already as wanted is not listed.
};

/// Merges the chosen work into the user's working files. No line of theirs is lost, and git's own files are not
/// touched.
[[nodiscard]] Result<ApplyReport> applyWork(const Review &review, const ApplyRequest &request, const Call &call);

} // namespace sandpiper
