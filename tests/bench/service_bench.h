#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// What watching a real sandboxd with 200 sessions costs it, and what the core adds to its answers.
[[nodiscard]] Result<void> measureService(Figures &figures);

} // namespace sandpiper::test
