#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// Starting an agent on a large repository, and what the gateway adds to a model's stream.
[[nodiscard]] Result<void> measureRun(Figures &figures);

} // namespace sandpiper::test
