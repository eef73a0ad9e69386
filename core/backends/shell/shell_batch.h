#pragma once

#include "core/backends/shell/file_shell.h"
#include "core/model/batch_run.h"

namespace sandpiper {

/// Makes the ordinary changes of a batch with one command for each 8 MiB. The host's tar unpacks them in a hidden
/// folder, from where they are renamed into place. Whatever has a link or a mount in its way is left. Returns false if
/// the shell lacks the tools or the permission to do this at all.
[[nodiscard]] Result<bool> applyByShell(const FileShell &shell, BatchRun &run);

} // namespace sandpiper
