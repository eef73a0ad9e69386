#pragma once

#include "core/monitor/monitor.h"

namespace sandpiper::test {

/// A monitor, with what it has reported so far.
class Onlooker final : MonitorListener
{
public:
    explicit Onlooker(Fleet &fleet, Monitor::Role role = Monitor::Role::Guest);

    [[nodiscard]] Monitor &monitor() { return m_monitor; }

    /// An empty row if there is none of that name.
    [[nodiscard]] SessionRow row(const std::string &name) const;
    [[nodiscard]] HostStatus host(const std::string &name) const;
    [[nodiscard]] bool isLive(const std::string &name) const { return host(name).health == HostHealth::Live; }

    /// The text of each alert so far, on a line.
    [[nodiscard]] std::string alerts() const;

    /// The same for those that stand now.
    [[nodiscard]] std::string activeAlerts() const;

private:
    void alertsChanged(const std::vector<Alert> &alerts) override;
    void alerted(const std::vector<Alert> &news) override;
    void hostsChanged(std::vector<HostStatus> hosts) override;
    void rowsChanged(std::vector<SessionRow> rows) override;
    void rowsRemoved(std::vector<SessionKey> keys) override;
    void journalChanged() override {}
    void problemsChanged(std::vector<Error>) override {}

    mutable std::mutex m_mutex;
    std::vector<HostStatus> m_hosts;
    std::map<SessionKey, SessionRow> m_rows;
    std::string m_alerts;
    std::string m_activeAlerts;
    Monitor m_monitor;
};

} // namespace sandpiper::test
