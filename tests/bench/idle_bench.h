#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// What watching 100 idle containers costs the window and the engine, beside `docker stats`.
[[nodiscard]] Result<void> measureIdle(Figures &figures);

/// How long the window takes to quit with a terminal open on a host of each kind that has gone silent.
[[nodiscard]] Result<void> measureQuitting(Figures &figures);

} // namespace sandpiper::test
