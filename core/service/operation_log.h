#pragma once

// Include this from source files only, like json.h.

#include "core/base/formats/json.h"
#include "core/service/event_feed.h"
#include "core/service/state_store.h"

namespace sandpiper::service {

/// Who made a request, as shown by its token.
enum class Caller { Anonymous, Session, Service, Operator };

[[nodiscard]] std::string_view nameOf(Caller caller);

/// Records one session's running operations and its most recent finished ones. Safe to use from any thread.
class OperationLog
{
public:
    static constexpr size_t maxRemembered = 200;

    struct Entry
    {
        std::string name;
        std::string target;
        Caller caller = Caller::Session;
        std::string runId; ///< The client's, for a command that it can stop.

        // Set by the log.
        std::string id;
        Timestamp at;
        std::stop_source stop;
        std::int64_t sequence = 0;
        bool isOk = false;
        std::string detail;
        Milliseconds duration = 0ms;
    };

    OperationLog(const SessionRecord &session, EventFeed &feed);

    /// Records the start of an operation, and returns the entry as it was recorded.
    [[nodiscard]] Entry begin(Entry entry);

    /// Records the end of an operation, and returns its sequence number.
    std::int64_t end(const std::string &id, bool isOk, const std::string &detail);

    /// Stops a run. A stop request can overtake its run, so it also applies to a run that has not begun.
    void stopRun(const std::string &runId);

    /// Returns the events after `sequence`, in the format of GET …/events.
    [[nodiscard]] Json since(std::int64_t sequence) const;

    /// Returns the feed's message for each operation that is under way.
    [[nodiscard]] std::vector<std::string> announcements() const;

private:
    [[nodiscard]] std::string announcement(const Entry &entry) const;

    std::string m_sessionId;
    Timestamp m_createdAt;
    EventFeed &m_feed;

    mutable std::mutex m_mutex;
    std::int64_t m_sequence;
    std::map<std::string, Entry> m_running;
    std::deque<Entry> m_ended;
    std::deque<std::string> m_stoppedEarly;
};

} // namespace sandpiper::service
