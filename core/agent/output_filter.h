#pragma once

#include "core/agent/guarded_workspace.h"

namespace sandpiper {

/// Returns a command's output without what it took from files that the rules deny reading. A command can reach those
/// without naming them, as `grep -r KEY .` and `git diff` do.
[[nodiscard]] std::string withoutDeniedContents(GuardedWorkspace &workspace, const std::string &output);

} // namespace sandpiper
