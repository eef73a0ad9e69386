#pragma once

#include "core/backends/engine/engine_client.h"
#include "core/backends/engine/tool_catalog.h"
#include "core/backends/host_context.h"

namespace sandpiper {

/// What a host and its sessions share.
struct Engine
{
    std::string hostName;
    HostContext context;
    EngineClient client;
};

} // namespace sandpiper
