#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// `sandpiperctl serve` beside the Python sandboxd, on one engine.
[[nodiscard]] Result<void> measureServe(Figures &figures);

} // namespace sandpiper::test
