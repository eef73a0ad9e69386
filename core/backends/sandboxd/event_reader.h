#pragma once

#include "core/backends/sandboxd/client.h"
#include "core/backends/sandboxd/session_report.h"

namespace sandpiper::sandboxd {

/// Reads each session's ring of events from where it left off, and knows which sessions are worth asking.
class EventReader
{
public:
    /// `caller` gives what the service calls us, if it names callers.
    EventReader(Client &client, std::string hostName, std::function<std::string()> caller);

    /// Those to ask now, likeliest first. The idle timer moves when a command starts but its event is written when it
    /// ends, so a session is asked often until that event has come, and after that ever more seldom.
    [[nodiscard]] std::vector<SessionReport> due(const std::vector<SessionReport> &sessions,
                                                 Milliseconds maxCommandTime);

    /// What is new, with a gap where a ring has overrun or cannot be read. One session's failure hides no other's news.
    [[nodiscard]] std::vector<ActivityEvent> read(const std::vector<SessionReport> &sessions, const Call &call);

    /// For an event that came unasked, as it began or ended.
    [[nodiscard]] ActivityEvent takePushed(JsonView event, const SessionReport &session);

private:
    struct Cursor
    {
        std::int64_t sequence = 0;
        Timestamp lastEnded;  ///< The latest event's time.
        Timestamp lastActive; ///< The session's when it was last asked.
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

/// The id to announce for an operation of ours. The service names no caller, so it begins with a digest of what the
/// service will log, by which the journal matches the two.
[[nodiscard]] std::string runIdFor(const std::string &sessionId, const std::string &operation,
                                   const std::string &target);

} // namespace sandpiper::sandboxd
