#pragma once

#include "core/model/activity.h"
#include "core/store/database.h"

#include <span>

namespace sandpiper::journal_reports {

/// Turns reports into the journal's events. Several processes and sources may report one event, which is stored once.
/// These need a transaction around them.

[[nodiscard]] Result<void> record(Database &database, std::span<const ActivityEvent> reports);
/// Stops showing as running the commands whose end can no longer be expected. An empty id means the whole host, except
/// for its observed commands, whose observers do not depend on anyone watching.
[[nodiscard]] Result<void> abandonCommands(Database &database, const std::string &host, const std::string &id,
                                           Timestamp before);

// These two are also used for the entries of other journals.

/// Returns the stored event that a report tells of, if there is one.
[[nodiscard]] Result<std::optional<ActivityEvent>> earlierReport(Database &database, const ActivityEvent &report);
/// Merges two reports of one event. Whoever reported first decides who the actor was, unless it turns out to be us.
[[nodiscard]] ActivityEvent merged(ActivityEvent known, const ActivityEvent &report);

} // namespace sandpiper::journal_reports
