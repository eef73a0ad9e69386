#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// What observing, checkpoints and the idle recorder cost, and opening a large timeline.
[[nodiscard]] Result<void> measureRecorder(Figures &figures);

} // namespace sandpiper::test
