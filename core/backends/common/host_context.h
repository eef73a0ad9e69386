#pragma once

#include "core/base/system/environment.h"
#include "core/model/activity.h"
#include "core/model/hosts/host_config.h"
#include "core/model/hosts/question.h"

#include <memory>

namespace sandpiper {

namespace ssh {
class Links;
}

/// Holds what every back end needs besides its own configuration.
struct HostContext
{
    Environment environment;
    Folders folders;
    std::shared_ptr<ssh::Links> sshLinks;
    Asker tell; ///< Takes only notices. Empty if nobody can be told.

    /// Is called for each internal command that a back end runs, so that the command is not mistaken for an agent's.
    std::function<void(const SessionInfo &session, const std::string &runId)> announceInternalRun;

    /// Records events that a back end learns of while nobody may be watching, and that it could not report again later.
    std::function<void(const std::vector<ActivityEvent> &events)> record;

    std::function<Result<std::string>(const HostConfig &host, const Call &call)> fetchToken;
};

} // namespace sandpiper
