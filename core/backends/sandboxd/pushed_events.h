#pragma once

#include "core/backends/sandboxd/server.h"
#include "core/model/hosts/host.h"

namespace sandpiper::sandboxd {

/// Listens to a service that pushes its events as they happen. Polling still works, and fills any gap.
class PushedEvents
{
public:
    explicit PushedEvents(Server &server);

    /// Passes events on until something is worth listing again, or for `maxDuration`. Returns false if it could not
    /// listen.
    [[nodiscard]] bool relay(const ServerInfo &facts, HostObserver &observer, Milliseconds maxDuration,
                             const Call &call);

private:
    void loseChannel(HostObserver &observer);

    Server &m_server;
    std::unique_ptr<MessageChannel> m_channel;
    Deadline m_nextTry;
    std::map<std::string, ActivityEvent> m_underWay; ///< By key.
};

} // namespace sandpiper::sandboxd
