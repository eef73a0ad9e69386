#pragma once

#include "core/monitor/event_recorder.h"
#include "core/monitor/fleet_state.h"
#include "core/monitor/host_sampler.h"

#include <thread>

namespace sandpiper {

/// Keeps one host's rows and activity current, reconnecting for as long as it lives. The watch blocks, so it has a
/// thread of its own.
class HostWatcher final : HostObserver
{
public:
    HostWatcher(std::shared_ptr<HostHandle> host, FleetState &state, Journal &journal, EventRecorder &recorder);
    ~HostWatcher() override;

    [[nodiscard]] const std::shared_ptr<HostHandle> &host() const { return m_host; }

    [[nodiscard]] HostSampler &sampler() const { return *m_sampler; }

    /// Asks the watcher to stop. The destructor does this too, and waits; calling this first lets many hosts stop in
    /// parallel.
    void requestStop() { m_stop.request_stop(); }

private:
    void keepWatching();
    void noteAlive();
    void readRecordOf(const SessionKey &key);

    void listed(std::vector<SessionInfo> sessions) override;
    void changed(SessionInfo session) override;
    void removed(const std::string &id) override;
    void happened(const ActivityEvent &event) override;
    void capacityIs(const Capacity &capacity) override;
    void awaiting(const std::vector<Approval> &approvals) override;
    void alive() override;

    std::shared_ptr<HostHandle> m_host;
    FleetState &m_state;
    Journal &m_journal;
    EventRecorder &m_recorder;
    std::stop_source m_stop;

    std::shared_ptr<HostSampler> m_sampler;

    // These belong to the watching thread.
    std::string m_watcherId;
    bool m_live = false;
    std::optional<Timestamp> m_lastSeen;
    Timestamp m_notedAt;
    std::set<std::string> m_noted;

    std::jthread m_watching;
};

} // namespace sandpiper
