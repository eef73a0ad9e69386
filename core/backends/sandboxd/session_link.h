#pragma once

#include "core/backends/sandboxd/server.h"

namespace sandpiper::sandboxd {

/// One session of a service, for the parts that act on it.
struct SessionLink
{
    std::shared_ptr<Server> server;
    SessionInfo info;

    /// Returns "/sessions/ID/`route`".
    [[nodiscard]] std::string target(const std::string &route) const { return "/sessions/" + info.id + "/" + route; }

    /// Fails unless the session is awake. The service wakes a session for any command, and one that has hibernated
    /// since it was last seen must stay asleep.
    [[nodiscard]] Result<void> checkAwake(const Call &call) const
    {
        const std::optional<SessionReport> present = SP_TRY(server->session(info.id, call));
        SessionInfo current = info;
        current.state = present ? present->state : SessionState::Closed;
        return current.can(Ability::Commands);
    }

    [[nodiscard]] RunAnnouncer internalAnnouncer() const
    {
        return [announce = server->context().announceInternalRun, session = info](const std::string &runId) {
            announce(session, runId);
        };
    }

    /// Tells the journal that an operation on a file is ours.
    void announceFileOperation(const std::string &operation, const std::string &file) const
    {
        internalAnnouncer()(runIdFor(info.id, operation, file));
    }
};

} // namespace sandpiper::sandboxd
