#pragma once

#include "core/backends/sandboxd/service.h"
#include "core/model/host.h"

namespace sandpiper {

/// Listens to a service that tells of its events as they happen. Asking for them still works, and fills any gap.
class PushedEvents
{
public:
    explicit PushedEvents(Service &service);

    /// Passes events on until something is worth listing again, or for `longest`. False if it could not listen.
    [[nodiscard]] bool relay(const ServiceFacts &facts, HostObserver &observer, Milliseconds longest, const Call &call);

private:
    void loseChannel(HostObserver &observer);

    Service &m_service;
    std::unique_ptr<MessageChannel> m_channel;
    Deadline m_nextTry;
    std::map<std::string, ActivityEvent> m_underWay; ///< By key.
};

} // namespace sandpiper
