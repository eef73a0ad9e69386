#pragma once

#include "core/agent/guard.h"
#include "core/gate/fleet.h"
#include "core/service/tls_identity.h"

namespace sandpiper::service {

struct ServeRequest
{
    Environment environment; ///< Has the SANDBOXD_ variables.
    std::shared_ptr<HostHandle> host;
    std::string stateFolder;            ///< If empty, one for its port among the fleet's data.
    std::optional<StoredRuleset> rules; ///< If none, a file in the state folder, which allows everything at first.
    Milliseconds approvalTimeout = Guard::defaultApprovalTimeout;
    std::function<void(const std::string &)> note; ///< Called from any thread.
    TlsChoice tls;
};

/// Serves sandboxd's protocol until the call is cancelled. Sandboxes go on running after that, for the next start.
[[nodiscard]] Result<void> serve(Fleet &fleet, const ServeRequest &request, const Call &call);

} // namespace sandpiper::service
