#pragma once

#include "core/backends/engine/api/engine_client.h"
#include "core/backends/engine/commands/engine_commands.h"
#include "core/model/sessions/process.h"

namespace sandpiper::engine {

/// Returns the engine's own list, which runs nothing in the container. Docker's ids are its host's.
[[nodiscard]] Result<std::vector<Process>> processesByEngine(EngineClient &client, const std::string &id,
                                                             const Call &call);
/// Returns the processes with the ids that they have in the container.
[[nodiscard]] Result<std::vector<Process>> processesInContainer(EngineClient &client, EngineCommands &commands,
                                                                const std::string &id, const Call &call);

} // namespace sandpiper::engine
