#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// Twenty minutes of making, opening, using and removing sessions in the window, which must not grow.
[[nodiscard]] Result<void> measureSoak(Figures &figures);

} // namespace sandpiper::test
