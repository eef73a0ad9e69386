#pragma once

#include "core/model/activity.h"
#include "core/store/database.h"

namespace sandpiper::team {

// How an entry of another journal joins this one's. Both need a transaction around them.

/// Stores an entry of the team's record. The recorder's word on who did it outranks our own guess.
[[nodiscard]] Result<void> storeFetchedEntry(Database &database, ActivityEvent entry);

/// Stores what an operator reports having done. Returns false, and changes nothing, if the entry is not theirs to
/// report. What the host has said of it stays.
[[nodiscard]] Result<bool> storeReportedEntry(Database &database, const ActivityEvent &reported,
                                              const std::string &operatorName);

} // namespace sandpiper::team
