#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// The window's start, memory and delay, and a command's time, on a real Docker Engine.
[[nodiscard]] Result<void> measureEngine(Figures &figures);

} // namespace sandpiper::test
