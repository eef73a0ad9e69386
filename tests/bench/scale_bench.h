#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// The real window on a large and busy fleet of simulated engines, and on one a tenth of its size.
[[nodiscard]] Result<void> measureScale(Figures &figures);
/// The same on ten times the large fleet's sessions, with as many events.
[[nodiscard]] Result<void> measureHugeScale(Figures &figures);

} // namespace sandpiper::test
