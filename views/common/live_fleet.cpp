#include "views/common/live_fleet.h"

#include "views/common/words.h"

namespace sandpiper {

LiveFleet::LiveFleet(Fleet &fleet)
    : m_fleet(fleet)
{
    m_monitor.emplace(fleet, static_cast<MonitorListener &>(*this));
}

LiveFleet::~LiveFleet()
{
    m_mailbox.close();
    m_monitor.reset();
}

const HostStatus *LiveFleet::host(const std::string &name) const
{
    const auto found = std::ranges::find(m_hosts, name, [](const HostStatus &host) { return host.entry.config.name; });
    return found == m_hosts.end() ? nullptr : &*found;
}

const SessionRow *LiveFleet::row(const SessionKey &key) const
{
    const auto found = m_rows.find(key);
    return found == m_rows.end() ? nullptr : &found->second;
}

QString LiveFleet::hostTitle(const std::string &name) const
{
    const HostStatus *status = host(name);
    return shown(status ? status->entry.title : name);
}

Result<std::shared_ptr<SessionHandle>> LiveFleet::open(const SessionKey &key) const
{
    const SessionRow *found = row(key);
    if (!found)
        return fail(ErrorKind::NotFound, tr("This session has been removed.").toStdString(), {},
                    tr("Its activity is still on record.").toStdString());
    if (found->staleSince)
        return fail(ErrorKind::Unreachable, tr("%1 is out of reach.").arg(hostTitle(key.host)).toStdString(), {},
                    tr("Sandpiper keeps trying.").toStdString());
    return SP_TRY(m_fleet.host(key.host))->open(found->info);
}

void LiveFleet::setInterest(std::set<SessionKey> keys)
{
    m_monitor->setInterest(std::move(keys));
}

void LiveFleet::refresh()
{
    m_monitor->refresh();
}

void LiveFleet::hostsChanged(std::vector<HostStatus> hosts)
{
    m_mailbox.post([this, hosts = std::move(hosts)] {
        m_hosts = hosts;
        Q_EMIT hostsUpdated();
    });
}

void LiveFleet::rowsChanged(std::vector<SessionRow> rows)
{
    m_mailbox.post([this, rows = std::move(rows)] {
        std::vector<SessionKey> keys;
        keys.reserve(rows.size());
        for (const SessionRow &changed : rows)
            m_rows[keys.emplace_back(changed.info.key())] = changed;
        Q_EMIT rowsUpdated(keys);
    });
}

void LiveFleet::rowsRemoved(std::vector<SessionKey> keys)
{
    m_mailbox.post([this, keys = std::move(keys)] {
        Q_EMIT rowsLeaving(keys);
        for (const SessionKey &key : keys)
            m_rows.erase(key);
        Q_EMIT rowsLeft();
    });
}

void LiveFleet::journalChanged()
{
    m_mailbox.post([this] { Q_EMIT journalUpdated(); });
}

void LiveFleet::problemsChanged(std::vector<Error> problems)
{
    m_mailbox.post([this, problems = std::move(problems)] {
        m_problems = problems;
        Q_EMIT problemsUpdated();
    });
}

} // namespace sandpiper
