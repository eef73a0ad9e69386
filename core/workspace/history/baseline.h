#pragma once

#include "core/workspace/history/workspace.h"

namespace sandpiper {

/// Returns the best that is known of the state from which the work began, with a title that says what it is. There
/// always is one, if only an empty workspace. See sideOfCommit() for `files`, which may be null.
[[nodiscard]] Result<Side> chooseBaseline(const Workspace &workspace, const Side *files, const Call &call);

} // namespace sandpiper
