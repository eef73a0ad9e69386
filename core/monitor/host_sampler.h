#pragma once

#include "core/monitor/fleet_state.h"

#include <atomic>

namespace sandpiper {

/// Does a host's periodic work: measuring its sessions, comparing its policy with the intended one, and reading the
/// events that the journal missed. It runs on a pool that all hosts share, and each task keeps the sampler alive.
class HostSampler : public std::enable_shared_from_this<HostSampler>
{
public:
    /// `state` must outlive the pool's tasks.
    HostSampler(std::shared_ptr<HostHandle> host, FleetState &state, std::stop_token stop);

    /// Posts what is due, unless the last round is still running. Only one thread may call this.
    void startRound(Workers &pool);

    /// Asks for a catch-up with what happened after `coverage` ended. An earlier request that is still open wins.
    void noteMissed(const Journal::Coverage &coverage);
    /// Compares the policy in the next round. Any thread may call this.
    void hurryDrift() { m_nextDriftCheck = Deadline(); }

private:
    void post(Workers &pool, std::function<void(const Call &)> task);
    [[nodiscard]] std::optional<Journal::Coverage> takeDueCatchUp();
    void catchUp(const Journal::Coverage &missed, const Call &call);
    void checkDrift(const Call &call);
    void startMeasuringDisk(Workers &pool);

    std::shared_ptr<HostHandle> m_host;
    FleetState &m_state;
    std::stop_token m_stop;
    Deadline m_nextRound;
    std::atomic<int> m_unfinishedTasks = 0;
    std::atomic<Deadline> m_nextDriftCheck = Deadline::max(); ///< Not before the host has answered.
    std::atomic<Deadline> m_nextDisk = Deadline();
    std::optional<std::string> m_drift; ///< It belongs to the round that is running.
    std::string m_suspectedDrift;       ///< So does this.

    std::mutex m_mutex;
    std::optional<Journal::Coverage> m_missed;
    Deadline m_nextCatchUp;
    Milliseconds m_catchUpBackoff = 0ms;
};

} // namespace sandpiper
