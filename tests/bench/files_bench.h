#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// A huge folder in the tree, a download beside `docker cp`, and a comparison beside `git status`.
[[nodiscard]] Result<void> measureFiles(Figures &figures);

} // namespace sandpiper::test
