#pragma once

#include "core/base/result.h"
#include "tests/bench/figures.h"

namespace sandpiper::test {

/// Opening and searching a journal of a million events.
[[nodiscard]] Result<void> measureJournal(Figures &figures);

constexpr int journalEvents = 1'000'000;

/// Records that many made-up commands on 25 hosts.
[[nodiscard]] Result<void> fillJournal(const std::string &folder);

} // namespace sandpiper::test
