#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

[[nodiscard]] Result<void> measureFollowers(Figures &figures);
[[nodiscard]] Result<void> measureCatchingUp(Figures &figures);

} // namespace sandpiper::test
