#include "core/backends/sandboxd/pushed_events.h"

#include "core/protocol/conventions.h"

namespace sandpiper::sandboxd {

PushedEvents::PushedEvents(Server &server)
    : m_server(server)
{}

/// A service that was killed never reports how its commands ended. A service that is still running does, when it is
/// polled.
void PushedEvents::loseChannel(HostObserver &observer)
{
    m_channel.reset();
    std::set<std::string> told;
    for (const auto &[key, begun] : std::exchange(m_underWay, {})) {
        if (!told.insert(begun.sessionId).second)
            continue;
        observer.happened({.host = begun.host,
                           .sessionId = begun.sessionId,
                           .sessionName = begun.sessionName,
                           .summary = "Contact was lost while work was under way",
                           .endsCommands = true,
                           .key = key + "/lost"});
    }
}

bool PushedEvents::relay(const ServerInfo &facts, HostObserver &observer, Milliseconds maxDuration, const Call &call)
{
    const bool isOffered = facts.routes.contains("/events") && m_server.onlySession().empty();
    if (!m_channel && isOffered && Deadline::clock::now() >= m_nextTry) {
        // A proxy in between may not pass WebSockets at all.
        m_nextTry = Deadline::clock::now() + 30s;
        m_channel = m_server.client().connect("/events", call.within(5s)).value_or(nullptr);
    }

    // Changes come in bursts, and one listing serves a whole burst.
    constexpr Milliseconds burst = 100ms;
    for (Call waiting = call.within(maxDuration); m_channel && waiting.check();) {
        const Result<std::optional<Message>> received = m_channel->receive(waiting);
        if (!received || !*received) {
            if (!failedWith(received, ErrorKind::TimedOut))
                loseChannel(observer);
            break;
        }
        const Json parsed = parseJson((*received)->bytes).value_or(Json());
        const JsonView message = parsed;
        if (message["subject"].text() == "policy")
            m_server.forgetFacts();
        if (message["type"].text() == "changed")
            waiting = waiting.within(burst);
        const std::optional<Milliseconds> created = secondsIn(message["created_at"]);
        if (!created || !checkServiceName(message["session_id"].text(), "id"))
            continue;
        const SessionReport session{.id = message["session_id"].text(),
                                    .createdAt = Timestamp(*created),
                                    .clockOffset = m_server.clockOffset()};
        const ActivityEvent event = m_server.events().takePushed(message["event"], session);
        if (event.phase == Phase::Running)
            m_underWay[event.key] = event;
        else
            m_underWay.erase(event.key);
        observer.happened(event);
    }
    return m_channel != nullptr;
}

} // namespace sandpiper::sandboxd
