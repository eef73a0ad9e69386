#include "views/common/live_fleet.h"

#include "views/common/words.h"

namespace sandpiper {
namespace {

std::string serviceIdOf(const SessionInfo &session)
{
    return session.isPooled() ? session.id : session.keptSession;
}

} // namespace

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

Result<std::shared_ptr<SessionHandle>> LiveFleet::open(const SessionKey &key, FileView view) const
{
    const SessionRow *found = row(key);
    if (!found)
        return fail(ErrorKind::NotFound, tr("This session has been removed.").toStdString(), {},
                    tr("Its activity is still on record.").toStdString());
    if (found->staleSince)
        return fail(ErrorKind::Unreachable, tr("%1 is out of reach.").arg(hostTitle(key.host)).toStdString(), {},
                    tr("Sandpiper keeps trying.").toStdString());
    return SP_TRY(m_fleet.host(key.host))->open(found->info, view);
}

std::vector<SessionInfo> LiveFleet::sessionsOf(const std::string &host) const
{
    std::vector<SessionInfo> sessions;
    for (auto place = m_rows.lower_bound({host, {}}); place != m_rows.end() && place->first.host == host; ++place)
        sessions.push_back(place->second.info);
    return sessions;
}

std::map<SessionKey, Displacement> LiveFleet::displacements(Ability action, const std::vector<SessionKey> &keys) const
{
    std::map<SessionKey, Displacement> each;
    std::map<std::string, std::vector<SessionInfo>> supposed;
    for (const SessionKey &key : keys) {
        const HostStatus *status = host(key.host);
        const SessionRow *found = row(key);
        if (!status || !status->capacity || !found || !found->info.can(Ability::Start))
            continue;
        if (!supposed.contains(key.host))
            supposed[key.host] = sessionsOf(key.host);
        each[key] = displacementBy(action, found->info, *status->capacity, supposed[key.host]);
        if (action == Ability::Start || found->info.state == SessionState::Closed)
            each[key].suppose(key.id, supposed[key.host]);
    }
    return each;
}

const SessionRow *LiveFleet::twinOf(const SessionInfo &session) const
{
    const auto sides = m_sides.find(serviceIdOf(session));
    if (sides == m_sides.end() || sides->second.size() != 2)
        return nullptr;
    const SessionKey &other =
        *sides->second.begin() == session.key() ? *sides->second.rbegin() : *sides->second.begin();
    const SessionRow *twin = row(other);
    return twin && twin->info.lease.has_value() != session.lease.has_value() ? twin : nullptr;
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
        for (const SessionRow &changed : rows) {
            m_rows[keys.emplace_back(changed.info.key())] = changed;
            if (const std::string id = serviceIdOf(changed.info); !id.empty())
                m_sides[id].insert(keys.back());
        }
        Q_EMIT rowsUpdated(keys);
    });
}

void LiveFleet::rowsRemoved(std::vector<SessionKey> keys)
{
    m_mailbox.post([this, keys = std::move(keys)] {
        Q_EMIT rowsLeaving(keys);
        for (const SessionKey &key : keys) {
            const auto gone = m_rows.extract(key);
            const auto sides = gone ? m_sides.find(serviceIdOf(gone.mapped().info)) : m_sides.end();
            if (sides != m_sides.end() && sides->second.erase(key) > 0 && sides->second.empty())
                m_sides.erase(sides);
        }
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

void LiveFleet::preferencesChanged(const Preferences &preferences)
{
    m_mailbox.post([this, preferences] { m_preferences = preferences; });
}

void LiveFleet::hostAlertsChanged(const std::vector<Alert> &alerts)
{
    m_mailbox.post([this, alerts] {
        m_hostAlerts = alerts;
        Q_EMIT hostsUpdated();
    });
}

void LiveFleet::alerted(const std::vector<Alert> &news)
{
    m_mailbox.post([this, news] { Q_EMIT alertsArose(news); });
}

void LiveFleet::approvalsChanged(const std::vector<Approval> &approvals)
{
    m_mailbox.post([this, approvals] {
        m_approvals = approvals;
        Q_EMIT approvalsUpdated();
    });
}

} // namespace sandpiper
