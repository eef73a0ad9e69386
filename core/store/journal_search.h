#pragma once

#include "core/store/database.h"
#include "core/store/journal.h"

/// Finding events among millions. The index of trigrams only narrows a search: the text itself is always checked.
namespace sandpiper::journal_search {

/// Newest first.
[[nodiscard]] Result<std::vector<ActivityEvent>> latest(Database &database, const ActivityQuery &query);

/// Oldest change first.
[[nodiscard]] Result<std::vector<ActivityEvent>> changedSince(Database &database, std::int64_t revision,
                                                              const ActivityQuery &query);

// These two need a transaction around them.

/// Indexes the newest events once there are enough of them, which costs far less than indexing each.
[[nodiscard]] Result<void> extendIndex(Database &database);

/// Until then, the index holds pieces of deleted text.
[[nodiscard]] Result<void> rewriteIndex(Database &database);

} // namespace sandpiper::journal_search
