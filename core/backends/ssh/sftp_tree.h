#pragma once

#include "core/backends/ssh/sftp_pool.h"
#include "core/files/remote_walk.h"

namespace sandpiper::ssh_host {

/// Lists several folders in the round trips of one.
[[nodiscard]] Result<std::vector<Result<Listing>>> listBySftp(SftpPool &pool, const Call &call,
                                                              const std::vector<std::string> &folders);

/// Returns a reader that has many files under way at a time. The pool must outlive it.
[[nodiscard]] BulkReader sftpReaderOf(SftpPool &pool, const std::string &root);

} // namespace sandpiper::ssh_host
