#pragma once

#include "core/delivery/alert_courier.h"
#include "core/monitor/monitor.h"
#include "core/recorder/desktop_notifier.h"
#include "core/recorder/output_follower.h"
#include "core/recorder/session_recorder.h"
#include "core/team/console/follower.h"

namespace sandpiper {

/// Records the work in every host's sessions for as long as it lives. Its Monitor keeps the journal and the usage, and
/// it adds each agent session's output, transcripts, processes and changed files. It also sends alerts to their
/// targets, and follows the team's recorder.
class Recorder final : MonitorListener
{
public:
    /// Following a session's output takes a connection, so the others' is read only when they stop.
    static constexpr size_t maxFollowedHere = 200;
    static constexpr size_t maxFollowedElsewhere = 16;

    /// `status` is saved with the hosts that cannot be reached. `listener` is told of hosts, rows, alerts,
    /// preferences and problems. With `desktop`, which has the desktop's variables, notifications are sent while no
    /// window is open.
    Recorder(Fleet &fleet, MonitorListener &listener, RecorderStatus status, const std::optional<Environment> &desktop);
    ~Recorder() override;

    /// Puts the hosts' events before the looks into sessions, for followers who wait for them.
    void hurryEvents();

private:
    /// What the monitor has reported since the last round.
    struct News
    {
        std::map<SessionKey, std::optional<SessionRow>> rows;
        std::optional<std::vector<HostStatus>> hosts;
        std::optional<Preferences> preferences;
        std::vector<Alert> alerts;
    };

    struct Followed
    {
        std::shared_ptr<SessionRecorder> recorder;
        SessionState state = SessionState::Unknown;
        std::shared_ptr<OutputFollower> output;
        Deadline nextOutputTry;
        bool isMeasuredWhileBusy = false;
    };

    void hostsChanged(std::vector<HostStatus> hosts) override;
    void rowsChanged(std::vector<SessionRow> rows) override;
    void rowsRemoved(std::vector<SessionKey> keys) override;
    void journalChanged() override {}
    void approvalsChanged(const std::vector<Approval> &approvals) override;
    void preferencesChanged(const Preferences &preferences) override;
    void alerted(const std::vector<Alert> &news) override;
    void alertsTurned(const std::vector<Alert> &turned) override { m_listener.alertsTurned(turned); }
    void alertsChanged(const std::vector<Alert> &open) override { m_listener.alertsChanged(open); }
    void problemsChanged(std::vector<Error> problems) override { m_listener.problemsChanged(std::move(problems)); }

    void run(const std::stop_token &stop);
    void notify(const std::vector<Alert> &alerts, const std::vector<Approval> &approvals);
    void takeHosts(const std::vector<HostStatus> &hosts);
    void takeRow(const SessionRow &row);
    void followOutput(Followed &followed, const SessionInfo &info, bool isNew);
    void measureStart(const std::shared_ptr<HostHandle> &host, const SessionInfo &info);
    /// Returns how soon the next round is due.
    [[nodiscard]] Milliseconds startSteps();
    void startUpkeep();

    Fleet &m_fleet;
    MonitorListener &m_listener;
    std::stop_source m_stop;
    InterruptibleSleep m_sleep;
    std::atomic<bool> m_putsEventsFirst = false;

    std::mutex m_mutex;
    News m_news;
    std::vector<Approval> m_approvals;

    // These belong to the recorder's own thread.
    RecorderStatus m_status;
    std::optional<DesktopNotifier> m_notifier;
    std::optional<Preferences> m_preferences;
    std::set<std::string> m_hostsThatAllowCopies;
    std::map<SessionKey, Followed> m_sessions;
    Deadline m_nextUpkeep;
    Deadline m_nextOutputStore;

    Workers m_workers{{.perLane = 3, .total = 16}};
    Monitor m_monitor;
    AlertCourier m_courier{m_fleet.journal(), m_fleet.environment()};
    team::Follower m_follower{m_fleet, team::Follower::Role::Recorder, {}};
    std::jthread m_thread;
};

} // namespace sandpiper
