#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// Making a sandbox, on Docker and on the built-in host, and verifying one.
[[nodiscard]] Result<void> measureCreation(Figures &figures);

} // namespace sandpiper::test
