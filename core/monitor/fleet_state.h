#pragma once

#include "core/monitor/alerts.h"
#include "core/monitor/recorder_folder.h"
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

    /// Reports the current alerts about hosts and about sessions that are gone. A live session's alerts are in its row.
    virtual void rowlessAlertsChanged(const std::vector<Alert> &) {}

    /// Reports alerts of any kind that are new and not muted. Never empty.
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
    /// Returns the measurements since the last call.
    [[nodiscard]] std::vector<UsageReading> takeReadings();
    void journalChanged();

    /// Returns the sessions that their hosts will close within a few minutes.
    [[nodiscard]] std::vector<SessionKey> closingSoon() const;

    /// Marks these sessions as closing with unexported work, and reports any new alerts.
    void raiseAlerts(const std::set<SessionKey> &unexported);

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
    void putSession(SessionInfo session);
    void removeSession(const SessionKey &key);
    void setUsage(const SessionKey &key, const Result<Usage> &usage);
    void setLastCommand(const SessionKey &key, const std::optional<ActivityEvent> &command);

    /// Sets the sessions that someone is looking at. The GUI thread calls this, so it does not wait for other threads'
    /// work on the state.
    void setInterest(std::set<SessionKey> keys);

    /// Drops old measurements, so that they are not mistaken for current ones.
    void dropOldUsage();

    [[nodiscard]] std::vector<SessionKey> keys() const;
    [[nodiscard]] std::vector<SessionInfo> sessionsInReach(const std::string &host) const;

    /// Returns the sessions of a host that should be measured now, those that someone is looking at first.
    [[nodiscard]] std::vector<SessionInfo> dueForMeasuring(const std::string &host) const;

private:
    struct Slot
    {
        SessionRow row;
        std::optional<Deadline> measuredAt;
    };

    [[nodiscard]] std::set<SessionKey> interest() const;

    /// Returns whether anything changed.
    bool merge(SessionInfo session);
    bool addWorkTo(SessionRow &row) const;

    void updateWorkOfRows();
    void setHealth(const std::string &host, HostHealth health, std::optional<Error> problem,
                   std::optional<Timestamp> lastSeen);
    void replaceApprovals(const std::function<bool(const Approval &)> &gone, const std::vector<Approval> &added);
    void removeWhere(const std::function<bool(const SessionKey &)> &gone);

    MonitorListener &m_listener;
    mutable std::mutex m_mutex;
    std::vector<HostStatus> m_hosts;
    std::vector<Error> m_problems;
    std::vector<Approval> m_approvals;
    std::map<std::string, std::shared_ptr<const Work>> m_work;
    Preferences m_preferences;
    std::optional<RecorderStatus> m_recorder;
    std::atomic<bool> m_leavesWorkToWindow = false;
    std::vector<UsageReading> m_readings;
    std::vector<Alert> m_rowlessAlerts;
    std::map<SessionKey, ActivityEvent> m_memoryKills;
    AlertDeduplicator m_news;
    std::map<SessionKey, Slot> m_slots;

    mutable std::mutex m_interestMutex;
    std::set<SessionKey> m_interest;
};

} // namespace sandpiper
