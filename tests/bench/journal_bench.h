#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// Opening and searching a journal of a million events.
[[nodiscard]] Result<void> measureJournal(Figures &figures);

} // namespace sandpiper::test
