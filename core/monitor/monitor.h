#pragma once

#include "core/base/threads/interruptible_sleep.h"
#include "core/gate/fleet.h"
#include "core/monitor/alert_tracker.h"
#include "core/monitor/auto_checkpointer.h"
#include "core/monitor/host_watcher.h"

namespace sandpiper {

/// Watches a fleet for as long as it lives: keeps the journal, takes first checkpoints where they are turned on, and
/// tells the listener what every host and session is doing. It also follows what other Sandpiper processes save and
/// record. No method does I/O.
class Monitor
{
public:
    /// The recorder and a window share the work between them.
    enum class Role { Guest, Window, Recorder };

    /// With `onlyHost`, only that host is watched.
    Monitor(Fleet &fleet, MonitorListener &listener, std::string onlyHost = {}, Role role = Role::Guest);

    /// Sets the sessions that someone is looking at, which are measured often.
    void setInterest(std::set<SessionKey> keys) { m_state.setInterest(std::move(keys)); }

    /// Writes events in smaller batches, for followers who wait for them.
    void hurryEvents() { m_recorder.hurry(); }

    /// Looks at the hosts and the journal now rather than in a moment.
    void refresh();
    /// Also looks at the settings, the alerts and the policies.
    void refreshSettings();

private:
    void run(const std::stop_token &stop);
    [[nodiscard]] std::vector<Error> followSettings();
    [[nodiscard]] Result<void> followPreferences();
    void raiseAlerts();
    void shareWork();
    void storeUsage();
    void followJoins();
    void followFigures();
    void startRounds();
    void followWork();
    void followHosts();
    void followCheckpointSettings(const std::vector<FleetMember> &members);
    [[nodiscard]] Result<void> followJournal();

    Fleet &m_fleet;
    std::string m_onlyHost;
    Role m_role;
    RecorderFolder m_recorderFolder;
    FleetState m_state;

    InterruptibleSleep m_sleep;
    EventRecorder m_recorder;
    AlertTracker m_alerts{m_fleet.journal(), m_state};
    std::atomic<bool> m_wantsDriftCheck = false;
    std::atomic<Deadline> m_nextReload = Deadline();

    // These belong to the monitor's own thread.
    std::optional<std::int64_t> m_revision;
    std::optional<std::int64_t> m_workRevision;
    std::int64_t m_figuresRead = 0;
    Descriptor m_windowLock;
    bool m_isRecorded = false; ///< A recorder is running, so usage is to be stored.
    std::vector<std::unique_ptr<HostWatcher>> m_watchers;
    std::map<std::shared_ptr<HostHandle>, std::shared_ptr<AutoCheckpointer>> m_checkpointers;

    // A checkpoint may take minutes, so those have a pool of their own and never hold up the measuring.
    Workers m_measuring{HostHandle::measuringLimits};
    Workers m_checkpointing{{.perLane = 1, .total = 8}};

    std::jthread m_thread;
};

} // namespace sandpiper
