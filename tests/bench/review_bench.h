#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// A large review's first paint and its scrolling, and a take beside `git fetch`.
[[nodiscard]] Result<void> measureReview(Figures &figures);

} // namespace sandpiper::test
