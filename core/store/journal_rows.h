#pragma once

#include "core/model/activity.h"
#include "core/store/database.h"

/// How the journal's events are laid out in its database.
namespace sandpiper::journal_rows {

[[nodiscard]] Schema schema();

template <typename Enumeration>
[[nodiscard]] int stored(Enumeration value)
{
    return static_cast<int>(value);
}

/// Returns the events that "SELECT … FROM events `clauses`" selects.
[[nodiscard]] Result<std::vector<ActivityEvent>> select(Database &database, const std::string &clauses,
                                                        const std::vector<SqlValue> &parameters);

// These two need a transaction around them.

/// Adds the event, or replaces the row that its id names.
[[nodiscard]] Result<void> store(Database &database, const ActivityEvent &event);
[[nodiscard]] Result<std::int64_t> nextRevision(Database &database);

} // namespace sandpiper::journal_rows
