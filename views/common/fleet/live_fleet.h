#pragma once

#include "core/monitor/monitor.h"
#include "views/common/async/report_queue.h"
#include "views/common/fleet/census.h"

#include <QObject>

namespace sandpiper {

/// The fleet as the GUI thread sees it: a copy of all that the monitor has reported, with signals for each change.
/// Every view reads from here and acts through the fleet's handles, on the workers.
class LiveFleet : public QObject, MonitorListener
{
    Q_OBJECT

public:
    /// Destroy the views first: this waits for their work to end.
    explicit LiveFleet(Fleet &fleet);
    ~LiveFleet() override;

    [[nodiscard]] Fleet &fleet() const { return m_fleet; }
    [[nodiscard]] Workers &workers() { return m_workers; }

    [[nodiscard]] const std::vector<HostStatus> &hosts() const { return m_hosts; }
    [[nodiscard]] const std::map<SessionKey, SessionRow> &rows() const { return m_rows; }
    [[nodiscard]] const Census &census() const { return m_census; }
    [[nodiscard]] const std::vector<Error> &problems() const { return m_problems; }
    [[nodiscard]] const std::vector<Approval> &approvals() const { return m_approvals; }
    [[nodiscard]] const Preferences &preferences() const { return m_preferences; }
    /// Returns nullopt while no recorder is running.
    [[nodiscard]] const std::optional<RecorderStatus> &recorder() const { return m_recorder; }
    /// Returns the open alerts, oldest first.
    [[nodiscard]] const std::vector<Alert> &alerts() const { return m_alerts; }
    /// Returns those that are not silenced and have no row to show them, on one host or on all.
    [[nodiscard]] std::vector<Alert> rowlessAlerts(const std::string &host = {}) const;

    /// Returns the host's status, or null if there is no such host.
    [[nodiscard]] const HostStatus *host(const std::string &name) const;
    [[nodiscard]] const SessionRow *row(const SessionKey &key) const;
    [[nodiscard]] QString hostTitle(const std::string &name) const;

    /// Returns the host's colour, or an empty string if it has none.
    [[nodiscard]] std::string hostColour(const std::string &name) const;

    /// Opens a session. Fails if it is gone or its host is unreachable.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> open(const SessionKey &key,
                                                              FileView view = FileView::Passive) const;

    [[nodiscard]] std::vector<SessionInfo> sessionsOf(const std::string &host) const;

    /// Returns the eviction that the action would cause for each session, if all were done in this order.
    [[nodiscard]] std::map<SessionKey, Eviction> evictions(Ability action, const std::vector<SessionKey> &keys) const;

    /// Returns the row that has this name or id on that host, as its own or as its container's. Returns null if none
    /// has.
    [[nodiscard]] const SessionRow *rowAt(const SessionAddress &address) const;

    /// Sets the sessions on screen, which are measured often.
    void setInterest(std::set<SessionKey> keys);

    /// Call this after changing the hosts or the journal, to show the change at once.
    void refresh();
    void refreshSettings() { m_monitor->refreshSettings(); }

Q_SIGNALS:
    void hostsUpdated();
    void rowsUpdated(const std::vector<sandpiper::SessionKey> &keys);

    /// The rows can still be read while this is emitted.
    void rowsLeaving(const std::vector<sandpiper::SessionKey> &keys);
    void rowsLeft();
    void journalUpdated();
    void problemsUpdated();
    void approvalsUpdated();
    void recorderUpdated();
    void preferencesUpdated();
    void alertsUpdated();
    void alertsArose(const std::vector<sandpiper::Alert> &news);

private:
    void takeRows(ReportQueue::Rows rows);
    void removeRows(const std::vector<SessionKey> &keys);

    void hostsChanged(std::vector<HostStatus> hosts) override;
    void rowsChanged(std::vector<SessionRow> rows) override;
    void rowsRemoved(std::vector<SessionKey> keys) override;
    void journalChanged() override;
    void problemsChanged(std::vector<Error> problems) override;
    void approvalsChanged(const std::vector<Approval> &approvals) override;
    void preferencesChanged(const Preferences &preferences) override;
    void alertsChanged(const std::vector<Alert> &alerts) override;
    void alerted(const std::vector<Alert> &news) override;
    void recorderChanged(const std::optional<RecorderStatus> &status) override;

    Fleet &m_fleet;
    std::vector<HostStatus> m_hosts;
    std::map<SessionKey, SessionRow> m_rows;
    Census m_census;
    std::vector<Error> m_problems;
    std::vector<Approval> m_approvals;
    Preferences m_preferences;
    std::optional<RecorderStatus> m_recorder;
    std::vector<Alert> m_alerts;
    Mailbox m_mailbox;
    ReportQueue m_reports;
    Workers m_workers{{.perLane = 6, .total = 64}};
    std::optional<Monitor> m_monitor;
};

} // namespace sandpiper
