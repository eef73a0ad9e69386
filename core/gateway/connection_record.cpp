#include "core/gateway/connection_record.h"

namespace sandpiper {

ConnectionRecord::ConnectionRecord(SessionInfo session)
    : m_session(std::move(session))
{}

std::optional<ActivityEvent> ConnectionRecord::entryFor(const Destination &destination, const Result<void> &outcome,
                                                        Deadline at)
{
    ActivityEvent event = activityOf(m_session, ActivityKind::Connection, Actor::Agent,
                                     std::string(connectionPrefix) + destination.text());
    event.source = ActivitySource::Gateway;
    const bool isRefused = failedWith(outcome, ErrorKind::Denied);
    if (!outcome)
        event.problem = isRefused ? outcome.error().text() : outcome.error().message;

    const std::scoped_lock lock(m_mutex);
    if (at >= m_minuteEnds) {
        m_minuteEnds = at + 1min;
        m_allowed.clear();
        m_refused.clear();
    }
    std::set<std::string> &recorded = isRefused ? m_refused : m_allowed;
    if (recorded.size() > maxInAMinute || !recorded.insert(event.summary + event.problem).second)
        return std::nullopt;
    if (recorded.size() > maxInAMinute) {
        event.summary = "Connect to more places in this minute than are recorded";
        event.problem = isRefused ? std::string(refusedPrefix) + "." : "";
    }
    return event;
}

} // namespace sandpiper
