#pragma once

#include "core/backends/common/host_context.h"
#include "core/backends/engine/api/engine_client.h"
#include "core/backends/engine/containers/tool_catalog.h"

namespace sandpiper::engine {

/// Holds the state that an engine host and its sessions share.
struct Engine
{
    std::string hostName;
    HostContext context;
    EngineClient client;
};

} // namespace sandpiper::engine
