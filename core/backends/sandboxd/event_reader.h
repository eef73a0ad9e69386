#pragma once

#include "core/backends/sandboxd/client.h"
#include "core/backends/sandboxd/session_report.h"

namespace sandpiper::sandboxd {

/// Reads each session's ring of events from where it left off, and knows which sessions are worth asking.
class EventReader
{
public:
    /// `caller` returns the service's name for us, if the service names callers.
    EventReader(Client &client, std::string hostName, std::function<std::string()> caller);

    /// Returns the sessions to poll now, likeliest first. The idle timer moves when a command starts but its event is
    /// written when it ends, so a session is polled often until that event has come, and after that less and less
    /// often.
    [[nodiscard]] std::vector<SessionReport> due(const std::vector<SessionReport> &sessions,
                                                 Milliseconds maxCommandTime);

    /// Returns the new events, with a gap where a ring has overrun or cannot be read. A failure in one session does not
    /// hide the events of others.
    [[nodiscard]] std::vector<ActivityEvent> read(const std::vector<SessionReport> &sessions, const Call &call);

    /// Converts an event that the service pushed as it began or ended.
    [[nodiscard]] ActivityEvent takePushed(JsonView event, const SessionReport &session);

private:
    struct Cursor
    {
        std::int64_t sequence = 0;
        Timestamp lastEnded;  ///< The latest event's time.
        Timestamp lastActive; ///< The session's last activity when it was last polled.
        std::optional<Deadline> askedAt;
    };

    [[nodiscard]] Result<void> readOne(const SessionReport &session, Cursor &cursor, std::vector<ActivityEvent> &news,
                                       const Call &call);
    [[nodiscard]] ActivityEvent activityIn(JsonView event, const SessionReport &session);

    Client &m_client;
    std::string m_hostName;
    std::function<std::string()> m_caller;
    std::mutex m_mutex;
    std::map<std::string, Cursor> m_cursors; ///< By the key of the session's life.
};

/// Returns the id to announce for an operation of ours. The service names no caller, so the id begins with a digest of
/// what the service will log, by which the journal matches the two.
[[nodiscard]] std::string runIdFor(const std::string &sessionId, const std::string &operation,
                                   const std::string &target);

} // namespace sandpiper::sandboxd
