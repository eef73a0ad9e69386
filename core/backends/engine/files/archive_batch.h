#pragma once

#include "core/backends/engine/files/archive_files.h"
#include "core/model/batch_run.h"

namespace sandpiper::engine {

enum class Replacing { Done, Left };

/// Makes the ordinary items of a batch with one upload for each 16 MiB. The root must exist. Whatever has a link or a
/// mount in its way is left, and so are all removals and modes.
[[nodiscard]] Result<void> applyByArchive(ArchiveFiles &archive, BatchRun &run, Replacing replacing);

} // namespace sandpiper::engine
