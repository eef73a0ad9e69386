#pragma once

#include "core/backends/common/host_context.h"
#include "core/gate/fleet.h"

namespace sandpiper::run {

/// The user's folder that an agent is to work on.
struct Project
{
    std::string root;
    std::string folder; ///< Where the agent starts: `root`, or below it.
    std::string branch; ///< Known once it has been shared or copied, and empty without git.

    /// Finds the project that `folder` is in. A copy is of the whole repository, but no more is shared than was named.
    [[nodiscard]] static Result<Project> find(const std::string &folder, bool isInPlace, const HostContext &context);

    /// Checks that a name suits both a sandbox and its branch.
    [[nodiscard]] static Result<void> checkSandboxName(const std::string &name);

    [[nodiscard]] std::string folderInside() const;

    // These two return sentences for the user.
    [[nodiscard]] Result<std::vector<std::string>> share(const Fleet &fleet, const Call &call);
    [[nodiscard]] Result<std::vector<std::string>> copyTo(const std::string &copy, const std::string &sandboxName,
                                                          const std::vector<std::string> &included,
                                                          const PrivateGit &git, const Call &call);
};

} // namespace sandpiper::run
