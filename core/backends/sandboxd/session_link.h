#pragma once

#include "core/backends/sandboxd/service.h"

namespace sandpiper {

/// One session of a service, for the parts that act on it.
struct SessionLink
{
    std::shared_ptr<Service> service;
    SessionInfo info;

    /// "/sessions/ID/`route`".
    [[nodiscard]] std::string target(const std::string &route) const { return "/sessions/" + info.id + "/" + route; }

    /// The service wakes a session for any command. One that fell asleep since it was last seen must stay so.
    [[nodiscard]] Result<void> checkAwake(const Call &call) const
    {
        const std::optional<SessionReport> present = SP_TRY(service->session(info.id, call));
        SessionInfo current = info;
        current.state = present ? present->state : SessionState::Closed;
        return current.can(Ability::Commands);
    }

    [[nodiscard]] RunAnnouncer plumbing() const
    {
        return [announce = service->context().announcePlumbing, session = info](const std::string &runId) {
            announce(session, runId);
        };
    }

    /// Tells the journal that an operation on a file is ours.
    void announceFileOperation(const std::string &operation, const std::string &file) const
    {
        plumbing()(runIdFor(info.id, operation, file));
    }
};

} // namespace sandpiper
