#include "tests/support/onlooker.h"

namespace sandpiper::test {

Onlooker::Onlooker(Fleet &fleet, Monitor::Role role)
    : m_monitor(fleet, *this, {}, role)
{}

SessionRow Onlooker::row(const std::string &name) const
{
    const std::scoped_lock lock(m_mutex);
    for (const auto &[key, candidate] : m_rows) {
        if (candidate.info.name == name)
            return candidate;
    }
    return {};
}

HostStatus Onlooker::host(const std::string &name) const
{
    const std::scoped_lock lock(m_mutex);
    for (const HostStatus &candidate : m_hosts) {
        if (candidate.entry.config.name == name)
            return candidate;
    }
    return {};
}

std::string Onlooker::alerts() const
{
    const std::scoped_lock lock(m_mutex);
    return m_alerts;
}

std::string Onlooker::activeAlerts() const
{
    const std::scoped_lock lock(m_mutex);
    return m_activeAlerts;
}

void Onlooker::alertsChanged(const std::vector<Alert> &alerts)
{
    const std::scoped_lock lock(m_mutex);
    m_activeAlerts.clear();
    for (const Alert &alert : alerts)
        m_activeAlerts += alert.text + "\n";
}

void Onlooker::alerted(const std::vector<Alert> &news)
{
    const std::scoped_lock lock(m_mutex);
    for (const Alert &alert : news)
        m_alerts += alert.text + "\n";
}

void Onlooker::hostsChanged(std::vector<HostStatus> hosts)
{
    const std::scoped_lock lock(m_mutex);
    m_hosts = std::move(hosts);
}

void Onlooker::rowsChanged(std::vector<SessionRow> rows)
{
    const std::scoped_lock lock(m_mutex);
    for (const SessionRow &changed : rows)
        m_rows[changed.info.key()] = changed;
}

void Onlooker::rowsRemoved(std::vector<SessionKey> keys)
{
    const std::scoped_lock lock(m_mutex);
    for (const SessionKey &key : keys)
        m_rows.erase(key);
}

} // namespace sandpiper::test
