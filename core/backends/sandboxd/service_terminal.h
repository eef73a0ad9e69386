#pragma once

#include "core/backends/sandboxd/session_link.h"
#include "core/model/commands.h"

namespace sandpiper {

/// For a service that has a route for it.
[[nodiscard]] Result<std::unique_ptr<TerminalChannel>>
openServiceTerminal(const SessionLink &link, const TerminalRequest &request, const Call &call);

} // namespace sandpiper
