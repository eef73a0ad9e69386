#pragma once

#include "core/model/activity.h"
#include "core/policy/allowlist.h"

#include <set>

namespace sandpiper {

/// Turns a sandbox's connections into entries for Activity, few enough that no agent can flood the journal.
class ConnectionRecord
{
public:
    /// Of allowed ones, and as many again of refused ones, so that neither can crowd the other out.
    static constexpr size_t maxInAMinute = 60;

    explicit ConnectionRecord(SessionInfo session);

    /// Nothing if the same has been recorded in this minute, or too much has. From any thread.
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
