#pragma once

#include "core/backends/sandboxd/session_link.h"
#include "core/model/sessions/commands.h"

namespace sandpiper::sandboxd {

/// For a service that has a route for it.
[[nodiscard]] Result<std::unique_ptr<TerminalChannel>>
openSandboxdTerminal(const SessionLink &link, const TerminalRequest &request, const Call &call);

} // namespace sandpiper::sandboxd
