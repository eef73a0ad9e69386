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

[[nodiscard]] inline std::optional<std::int64_t> stored(std::optional<Milliseconds> duration)
{
    return duration ? std::optional<std::int64_t>(duration->count()) : std::nullopt;
}

/// Masks secrets, and cuts the text to the length that is kept.
[[nodiscard]] std::string fitForStoring(const std::string &text);

/// The SQL condition that an event or a program has failed.
constexpr const char *failureCondition = "(coalesce(exit_code, 0) != 0 OR problem NOT IN ('', 'closed'))";
static_assert(closedOutcome == "closed");

/// Returns whether the user has erased what a session had done by that time.
[[nodiscard]] Result<bool> isForgotten(Database &database, const SessionKey &session, Timestamp at);

/// These two return the number by which a session's usage, output and changes are stored.
[[nodiscard]] Result<std::optional<std::int64_t>> findSession(Database &database, const SessionKey &session);
[[nodiscard]] Result<std::int64_t> storeSession(Database &database, const SessionInfo &session);
/// Works like storeSession(), but returns the number of the session that stands for this one, if another does.
[[nodiscard]] Result<std::int64_t> storeOwner(Database &database, const SessionInfo &session);
/// The SQL assignment that marks a session's figures as changed.
constexpr const char *touchesFigures =
    "figures = (SELECT coalesce(max(figures), 0) + 1 FROM sessions WHERE figures IS NOT NULL)";
/// Returns the SQL for when a row of `sessions` was removed, which is null if it is still there.
[[nodiscard]] std::string removalTime();
/// Returns the SQL for the disk that such a row takes now, which is null once it has been removed.
[[nodiscard]] std::string presentDisk();

/// Returns the events that "SELECT … FROM events `clauses`" selects.
[[nodiscard]] Result<std::vector<ActivityEvent>> select(Database &database, const std::string &clauses,
                                                        const std::vector<SqlValue> &parameters);

// These two need a transaction around them.

/// Adds the event, or replaces the row that its id names.
[[nodiscard]] Result<void> store(Database &database, const ActivityEvent &event);
[[nodiscard]] Result<std::int64_t> nextRevision(Database &database);

} // namespace sandpiper::journal_rows
