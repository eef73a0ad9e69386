#pragma once

#include "core/store/database.h"
#include "core/store/journal.h"

/// Finding events among millions. The index of trigrams only narrows a search: the text itself is always checked.
namespace sandpiper::journal_search {

/// Returns the matching events, newest first.
[[nodiscard]] Result<std::vector<ActivityEvent>> latest(Database &database, const ActivityQuery &query);

/// Returns the matching events that changed after `revision`, oldest change first.
[[nodiscard]] Result<std::vector<ActivityEvent>> changedSince(Database &database, std::int64_t revision,
                                                              const ActivityQuery &query);

// These two need a transaction around them.

/// Indexes the newest events once there are enough of them, which costs far less than indexing each.
[[nodiscard]] Result<void> extendIndex(Database &database);

/// Rewrites the index, which until then still holds pieces of deleted text.
[[nodiscard]] Result<void> rewriteIndex(Database &database);

} // namespace sandpiper::journal_search
