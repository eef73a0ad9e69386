#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// Transfers and listings beside OpenSSH's sftp, and typing during a transfer.
[[nodiscard]] Result<void> measureSsh(Figures &figures);

} // namespace sandpiper::test
