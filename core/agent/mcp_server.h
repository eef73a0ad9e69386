#pragma once

#include "core/agent/agent_place.h"

namespace sandpiper {

/// Serves an agent's tools by the Model Context Protocol, one JSON-RPC message a line, until the input ends or the call
/// is cancelled. Calls run concurrently.
[[nodiscard]] Result<void> serveTools(AgentPlace place, Guard &guard, int input, int output, const Call &call);

} // namespace sandpiper
