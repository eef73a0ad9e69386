#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// A command and a large namespace beside kubectl, and memory while its pods come and go.
[[nodiscard]] Result<void> measureCluster(Figures &figures);

} // namespace sandpiper::test
