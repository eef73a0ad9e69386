#pragma once

#include "core/model/activity.h"
#include "core/policy/allowlist.h"

#include <set>

namespace sandpiper {

/// Turns a sandbox's connections into entries for Activity, few enough that no agent can flood the journal.
class ConnectionRecord
{
public:
    /// The limit applies to allowed and refused connections separately, so that neither can crowd the other out.
    static constexpr size_t maxInAMinute = 60;

    explicit ConnectionRecord(SessionInfo session);

    /// Returns the entry to record, or nullopt if this minute already has the same entry or too many. Safe to call from
    /// any thread.
    [[nodiscard]] std::optional<ActivityEvent> entryFor(const Destination &destination, const Result<void> &outcome,
                                                        Deadline at = Deadline::clock::now());

private:
    SessionInfo m_session;
    std::mutex m_mutex;
    Deadline m_minuteEnds = Deadline::min();
    std::set<std::string> m_allowed;
    std::set<std::string> m_refused;
};

} // namespace sandpiper
