#pragma once

#include "core/backends/ssh/sftp_pool.h"
#include "core/model/batch_run.h"

namespace sandpiper::ssh_host {

/// Makes the ordinary changes of a batch with many requests under way at a time. Whatever has a link in its way is
/// left. The root must exist, and have no links in its path. `owner` is given to what is new, if that is permitted.
[[nodiscard]] Result<void> applyBySftp(SftpPool &pool, BatchRun &run, bool isRootNew, std::optional<FileOwner> owner);

} // namespace sandpiper::ssh_host
