#pragma once

#include "core/monitor/fleet_state.h"

#include <atomic>

namespace sandpiper {

/// Takes a first checkpoint of each of a host's sessions that has none. It runs on a pool that all hosts share, and
/// each task keeps it alive.
class AutoCheckpointer : public std::enable_shared_from_this<AutoCheckpointer>
{
public:
    /// `state` must outlive the pool's tasks.
    AutoCheckpointer(std::shared_ptr<HostHandle> host, FleetState &state);

    /// Looks at the host's sessions, unless the last round is still running. Only one thread may call this.
    /// `pool` must run one task at a time in each lane.
    void startRound(Workers &pool);
    void requestStop() { m_stop.request_stop(); }

private:
    void postDueSessions(Workers &pool);
    void checkpoint(const SessionInfo &info, const Call &call);

    std::shared_ptr<HostHandle> m_host;
    FleetState &m_state;
    std::stop_source m_stop;
    std::atomic<bool> m_isRunning = false;
    Deadline m_nextRound;

    // These belong to the round that is running, and are keyed by session id.
    std::map<std::string, Deadline> m_dueAt; ///< A session that has its checkpoint is never due again.
    std::map<std::string, Milliseconds> m_backoffs;
};

} // namespace sandpiper
