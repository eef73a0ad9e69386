#pragma once

#include "core/backends/sandboxd/session_link.h"
#include "core/model/sessions/commands.h"

namespace sandpiper::sandboxd {

/// Opens a terminal on a service that has a terminal route.
[[nodiscard]] Result<std::unique_ptr<TerminalChannel>>
openSandboxdTerminal(const SessionLink &link, const TerminalRequest &request, const Call &call);

} // namespace sandpiper::sandboxd
