#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

[[nodiscard]] Result<void> measureTeam(Figures &figures);

} // namespace sandpiper::test
