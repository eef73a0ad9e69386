#pragma once

#include "core/base/units.h"
#include "core/git/git_survey.h"

namespace sandpiper {

/// A copy of a project's working files: what git tracks or would offer to add, as it is on disk now.
struct ProjectCopy
{
    static constexpr size_t maxFiles = 500'000;
    static constexpr std::uint64_t maxBytes = 32 * gibibyte;

    GitSurvey survey; ///< Of the original. The copy has an empty .git in place of each repository's.

    /// Untracked files that were left out because their names say that they hold credentials.
    std::vector<std::string> credentials;
};

/// Copies `project` to the new folder `copy`, following no link. The relative paths in `included` are copied even if
/// they are ignored or hold credentials.
[[nodiscard]] Result<ProjectCopy> copyProject(Files &disk, const std::string &project, const std::string &copy,
                                              const std::set<std::string> &included, const Call &call);

} // namespace sandpiper
