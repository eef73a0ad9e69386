#pragma once

#include "core/base/environment.h"
#include "core/model/session_info.h"

namespace sandpiper {

/// What every back end is given besides its own configuration.
struct HostContext
{
    Environment environment;
    Folders folders;

    /// Told of each command that a back end runs for its own ends, so that it is not taken for an agent's.
    std::function<void(const SessionInfo &session, const std::string &runId)> announcePlumbing;
};

} // namespace sandpiper
