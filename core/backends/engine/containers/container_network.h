#pragma once

#include "core/backends/engine/commands/engine_commands.h"
#include "core/backends/engine/engine.h"

namespace sandpiper::engine {

/// Implements Session::setNetworkCut(). A container with a gateway is cut there, and any other is disconnected from
/// its networks.
[[nodiscard]] Result<std::string> setContainerNetworkCut(Engine &engine, EngineCommands &commands,
                                                         const std::string &id, bool isCut, const Call &call);

} // namespace sandpiper::engine
