#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// The real window's Usage page, on a month of a thousand sessions.
[[nodiscard]] Result<void> measureUsage(Figures &figures);

} // namespace sandpiper::test
