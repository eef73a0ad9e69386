#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

[[nodiscard]] Result<void> measureTreesHere(Figures &figures);
[[nodiscard]] Result<void> measureTreesInContainer(Figures &figures);
[[nodiscard]] Result<void> measureTreesOverSsh(Figures &figures);
[[nodiscard]] Result<void> measureTreesOnService(Figures &figures);
[[nodiscard]] Result<void> measureTreesInPod(Figures &figures);

} // namespace sandpiper::test
