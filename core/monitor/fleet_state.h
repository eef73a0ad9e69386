#pragma once

#include "core/monitor/alerts.h"
#include "core/monitor/recorder_folder.h"
#include "core/monitor/session_slots.h"
#include "core/store/preferences.h"
#include "core/store/usage_history.h"

#include <atomic>
#include <set>

namespace sandpiper {

/// Receives what a Monitor learns. Calls come from its threads, one at a time and in order, and must return at once.
class MonitorListener
{
public:
    virtual ~MonitorListener() = default;

    virtual void hostsChanged(std::vector<HostStatus> hosts) = 0;
    virtual void rowsChanged(std::vector<SessionRow> rows) = 0;
    virtual void rowsRemoved(std::vector<SessionKey> keys) = 0;
    virtual void journalChanged() = 0;

    /// Reports all the agents' calls that wait for an answer, oldest first.
    virtual void approvalsChanged(const std::vector<Approval> &) {}

    virtual void preferencesChanged(const Preferences &) {}

    /// Reports all the open alerts, oldest first.
    virtual void alertsChanged(const std::vector<Alert> &) {}
    /// Reports alerts that have just been raised or resolved, and are not of a muted kind. Never empty.
    virtual void alertsTurned(const std::vector<Alert> &) {}

    /// Reports those of the raised ones that deserve a notification. Never empty.
    virtual void alerted(const std::vector<Alert> &) {}

    /// Tells a window of the recorder, which is nullopt while none is running.
    virtual void recorderChanged(const std::optional<RecorderStatus> &) {}

    /// Reports settings or a journal that cannot be used.
    virtual void problemsChanged(std::vector<Error> problems) = 0;
};

/// Holds the current state of every host and session, as the monitor's threads put it together. Notifies the listener
/// of each change, and of nothing else. Does no I/O.
class FleetState
{
public:
    explicit FleetState(MonitorListener &listener);

    /// Replaces the list of hosts. Known hosts keep their health, and the rows of removed hosts are dropped.
    void setHosts(std::vector<HostStatus> hosts);
    void setProblems(std::vector<Error> problems);
    void setPreferences(const Preferences &preferences);
    void setRecorder(const std::optional<RecorderStatus> &status);
    /// While a window is open, the recorder leaves most of the asking and measuring to it.
    void setLeavesWorkToWindow(bool leaves) { m_leavesWorkToWindow = leaves; }
    [[nodiscard]] bool leavesWorkToWindow() const { return m_leavesWorkToWindow; }
    /// The recorder measures every disk, and a window only those that are on screen.
    void measureEveryDisk() { m_measuresEveryDisk = true; }
    /// Returns the measurements since the last call.
    [[nodiscard]] std::vector<UsageReading> takeReadings();
    /// Returns the joins that were found since the last call.
    [[nodiscard]] std::vector<JoinLog::Join> takeJoins();
    void journalChanged();

    /// Returns the sessions that their hosts will close within a few minutes.
    [[nodiscard]] std::vector<SessionKey> closingSoon() const;

    /// Marks these sessions as closing with unexported work, and those that have lately lost a process to memory.
    void markRows(const std::set<SessionKey> &unexported);
    /// Returns the alerts that apply now. Of the `open` ones, it keeps those of which it cannot tell.
    [[nodiscard]] std::vector<Alert> presentAlerts(std::vector<Alert> open) const;
    void setAlerts(const std::vector<Alert> &open);

    /// Records an out-of-memory event. The session may live on, or be gone before the next alerts are raised.
    void noteOutOfMemory(const ActivityEvent &event);

    /// Sets the calls that wait at one host or, if `host` is empty, on this computer.
    void setApprovals(const std::string &host, const std::vector<Approval> &approvals);

    /// Sets what is being done in the sandboxes on this computer, by session id.
    void setWork(const std::map<std::string, Work> &work);

    /// Makes the host live with exactly these sessions.
    void setSessions(const std::string &host, std::vector<SessionInfo> sessions);

    /// Marks the host as offline. Its rows are kept, marked with their age.
    void setOffline(const std::string &host, const Error &problem, std::optional<Timestamp> lastSeen);

    void setCapacity(const std::string &host, const Capacity &capacity);
    void setNote(const std::string &host, const std::string &note);
    void setDrift(const std::string &host, const std::string &drift);
    void noteRestart(const std::string &host, Timestamp at);
    void putSession(SessionInfo session);
    void removeSession(const SessionKey &key);
    void setUsage(const SessionKey &key, const Result<Usage> &usage);
    void setLastCommand(const SessionKey &key, const std::optional<ActivityEvent> &command);
    void setFigures(const std::map<SessionKey, SessionFigures> &figures);
    void setDisk(const SessionKey &key, const Result<std::uint64_t> &bytes);
    void setEnding(const SessionKey &key, const std::optional<JoinLog::Ending> &ending);

    /// Sets the sessions that someone is looking at. The GUI thread calls this, so it does not wait for other threads'
    /// work on the state.
    void setInterest(std::set<SessionKey> keys);

    /// Drops old measurements, so that they are not mistaken for current ones.
    void dropOldUsage();

    [[nodiscard]] bool isLive(const std::string &host) const;
    [[nodiscard]] std::vector<SessionKey> keys() const;
    [[nodiscard]] std::vector<SessionKey> sessionsWithSandboxDown() const;
    [[nodiscard]] std::vector<SessionInfo> sessionsInReach(const std::string &host) const;

    /// Returns the sessions of a host that should be measured now, those that someone is looking at first.
    [[nodiscard]] std::vector<SessionInfo> dueForMeasuring(const std::string &host) const;
    /// Returns the session whose disk should be measured next, if any should.
    [[nodiscard]] std::optional<SessionInfo> dueForDisk(const std::string &host) const;

private:
    using Slot = SessionSlot;

    [[nodiscard]] std::set<SessionKey> interest() const;

    void merge(SessionInfo session);
    /// Tells the listener what has changed in the slots.
    void publish();
    void changeHost(const std::string &name, const std::function<void(HostStatus &)> &change);
    bool addWorkTo(SessionRow &row) const;

    void updateWorkOfRows();
    void setHealth(const std::string &host, HostHealth health, std::optional<Error> problem,
                   std::optional<Timestamp> lastSeen);
    void replaceApprovals(const std::function<bool(const Approval &)> &gone, const std::vector<Approval> &added);

    MonitorListener &m_listener;
    mutable std::mutex m_mutex;
    std::vector<HostStatus> m_hosts;
    std::vector<Error> m_problems;
    std::vector<Approval> m_approvals;
    std::map<std::string, std::shared_ptr<const Work>> m_work;
    Preferences m_preferences;
    std::optional<RecorderStatus> m_recorder;
    std::atomic<bool> m_leavesWorkToWindow = false;
    std::atomic<bool> m_measuresEveryDisk = false;
    std::vector<UsageReading> m_readings;
    std::vector<Alert> m_alerts;
    std::map<SessionKey, ActivityEvent> m_memoryKills;
    AlertDeduplicator m_news;
    SessionSlots m_slots;

    mutable std::mutex m_interestMutex;
    std::set<SessionKey> m_interest;
};

} // namespace sandpiper
