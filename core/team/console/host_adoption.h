#pragma once

#include "core/store/database.h"

namespace sandpiper::team {

/// Moves what was fetched under `alias` to the host of ours that it has turned out to be, and merges what both have. It
/// needs a transaction around it.
[[nodiscard]] Result<void> adoptRecord(Database &database, const std::string &alias, const std::string &host);

} // namespace sandpiper::team
