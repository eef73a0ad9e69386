#pragma once

#include "core/model/activity.h"

#include <map>
#include <span>

namespace sandpiper {

/// Holds the events that the journal could not write, as on a full disk. The events wait in memory. In case the process
/// ends first, an empty file, which takes no room, marks since when each host's record may be incomplete. Not
/// thread-safe.
class JournalBacklog
{
public:
    static constexpr size_t maxEvents = 10'000;

    using Writer = std::function<Result<void>(std::span<const ActivityEvent>)>;

    explicit JournalBacklog(const std::string &dataFolder);

    void add(std::span<const ActivityEvent> events);

    /// Writes the waiting events, and a gap for each mark, whichever process left it.
    void flush(const Writer &write);

    /// Calls flush(), but at most once a second.
    void flushIfDue(const Writer &write);

    [[nodiscard]] bool isEmpty() const { return m_events.empty(); }

private:
    std::string m_marksFolder;
    std::vector<ActivityEvent> m_events;
    std::map<std::string, Timestamp> m_failingSince; ///< By host.
    Deadline m_nextTry = Deadline::min();
};

} // namespace sandpiper
