#pragma once

#include "core/store/database.h"

namespace sandpiper::team {

/// Folds away each gap in the watching of a host, ours or the team's, for which the other was watching. Call it when
/// all of the team's record has been fetched. It needs a transaction around it.
[[nodiscard]] Result<void> foldCoveredGaps(Database &database, const std::string &host, Timestamp teamWatchedUntil);

} // namespace sandpiper::team
