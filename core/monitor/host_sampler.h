#pragma once

#include "core/monitor/fleet_state.h"

#include <atomic>

namespace sandpiper {

/// Does a host's periodic work: measuring its sessions, and reading the events that the journal missed. It runs on a
/// pool that all hosts share, and each task keeps the sampler alive.
class HostSampler : public std::enable_shared_from_this<HostSampler>
{
public:
    /// `state` must outlive the pool's tasks.
    HostSampler(std::shared_ptr<HostHandle> host, FleetState &state, std::stop_token stop);

    /// Posts what is due, unless the last round is still running. Only one thread may call this.
    void startRound(Workers &pool);

    /// Asks for a catch-up with what happened after `coverage` ended. An earlier request that is still open wins.
    void noteMissed(const Journal::Coverage &coverage);

private:
    void post(Workers &pool, std::function<void(const Call &)> task);
    [[nodiscard]] std::optional<Journal::Coverage> takeDueCatchUp();
    void catchUp(const Journal::Coverage &missed, const Call &call);

    std::shared_ptr<HostHandle> m_host;
    FleetState &m_state;
    std::stop_token m_stop;
    Deadline m_nextRound;
    std::atomic<int> m_unfinishedTasks = 0;

    std::mutex m_mutex;
    std::optional<Journal::Coverage> m_missed;
    Deadline m_nextCatchUp;
    Milliseconds m_catchUpBackoff = 0ms;
};

} // namespace sandpiper
