#pragma once

#include "core/base/system/environment.h"
#include "core/model/activity.h"
#include "core/model/hosts/host_config.h"
#include <memory>

namespace sandpiper {

namespace ssh {
class Links;
}

/// What every back end is given besides its own configuration.
struct HostContext
{
    Environment environment;
    Folders folders;
    std::shared_ptr<ssh::Links> sshLinks;

    /// Told of each command that a back end runs for its own ends, so that it is not taken for an agent's.
    std::function<void(const SessionInfo &session, const std::string &runId)> announceInternalRun;

    /// For what a back end learns while nobody may be watching it, and could not tell again.
    std::function<void(const std::vector<ActivityEvent> &events)> record;

    std::function<Result<std::string>(const HostConfig &host, const Call &call)> fetchToken;
};

} // namespace sandpiper
