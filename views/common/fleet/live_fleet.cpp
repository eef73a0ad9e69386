#include "views/common/fleet/live_fleet.h"

#include "views/common/words.h"

#include <algorithm>

namespace sandpiper {

LiveFleet::LiveFleet(Fleet &fleet)
    : m_fleet(fleet)
    , m_reports(std::bind_front(&LiveFleet::takeRows, this))
{
    m_monitor.emplace(fleet, static_cast<MonitorListener &>(*this), "", Monitor::Role::Window);
}

LiveFleet::~LiveFleet()
{
    m_mailbox.close();
    m_monitor.reset();
}

const HostStatus *LiveFleet::host(const std::string &name) const
{
    const auto found = std::ranges::find(
        m_hosts, name, [](const HostStatus &host) { return std::string_view(host.entry.config.name); });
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

std::string LiveFleet::hostColour(const std::string &name) const
{
    const HostStatus *status = host(name);
    return status ? status->entry.config.colour : "";
}

Result<std::shared_ptr<SessionHandle>> LiveFleet::open(const SessionKey &key, FileView view) const
{
    const SessionRow *found = row(key);
    if (!found)
        return fail(ErrorKind::NotFound, tr("This session has been removed.").toStdString(), {},
                    tr("Its activity is still in the journal.").toStdString());
    if (found->staleSince)
        return fail(ErrorKind::Unreachable, tr("%1 is offline.").arg(hostTitle(key.host)).toStdString(), {},
                    tr("Sandpiper keeps trying to reconnect.").toStdString());
    return SP_TRY(m_fleet.host(key.host))->open(found->info, view);
}

std::vector<SessionInfo> LiveFleet::sessionsOf(const std::string &host) const
{
    std::vector<SessionInfo> sessions;
    for (auto place = m_rows.lower_bound({host, {}}); place != m_rows.end() && place->first.host == host; ++place)
        sessions.push_back(place->second.info);
    return sessions;
}

std::map<SessionKey, Eviction> LiveFleet::evictions(Ability action, const std::vector<SessionKey> &keys) const
{
    std::map<SessionKey, Eviction> each;
    std::map<std::string, std::vector<SessionInfo>> supposed;
    for (const SessionKey &key : keys) {
        const HostStatus *status = host(key.host);
        const SessionRow *found = status && status->capacity ? row(key) : nullptr;
        if (!found || !found->info.isAbleTo(Ability::Start))
            continue;
        if (!supposed.contains(key.host))
            supposed[key.host] = sessionsOf(key.host);
        each[key] = evictionBy(action, found->info, *status->capacity, supposed[key.host]);
        // A purged session gives its slot back before the next one needs it.
        if (action == Ability::Start || found->info.state == SessionState::Closed)
            each[key].suppose(action == Ability::Start ? key.id : "", supposed[key.host]);
    }
    return each;
}

const SessionRow *LiveFleet::rowAt(const SessionAddress &address) const
{
    const auto isMeant = [&address](const SessionInfo &info) {
        return info.host == address.host && (info.name == address.nameOrId || info.id == address.nameOrId);
    };
    for (const auto &[key, row] : m_rows) {
        const SessionInfo &container = row.info.container.info ? *row.info.container.info : row.info;
        // Every host that reaches a container knows it by the same name and id.
        if (isMeant(row.info)
            || (std::ranges::count(row.parts, address.host, &SessionAddress::host) > 0
                && (container.id == address.nameOrId || std::ranges::count(row.parts, address) > 0)))
            return &row;
    }
    return nullptr;
}

std::vector<Alert> LiveFleet::rowlessAlerts(const std::string &host) const
{
    std::vector<Alert> found;
    std::ranges::copy_if(m_alerts, std::back_inserter(found), [&](const Alert &alert) {
        const HostStatus *status = this->host(alert.subject.host);
        const bool isGone =
            status && status->health == HostHealth::Live && alert.kind == Alert::OutOfMemory && !row(alert.subject);
        return !alert.isQuiet() && (host.empty() || alert.subject.host == host) && (alert.subject.id.empty() || isGone);
    });
    return found;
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
    m_reports.addMessage([this, hosts = std::move(hosts)] {
        m_hosts = hosts;
        Q_EMIT hostsUpdated();
    });
}

void LiveFleet::rowsChanged(std::vector<SessionRow> rows)
{
    for (SessionRow &row : rows) {
        const SessionKey key = row.info.key();
        m_reports.addRow(key, std::move(row));
    }
}

void LiveFleet::rowsRemoved(std::vector<SessionKey> keys)
{
    for (const SessionKey &key : keys)
        m_reports.addRow(key, std::nullopt);
}

void LiveFleet::takeRows(ReportQueue::Rows rows)
{
    std::vector<SessionKey> gone;
    std::vector<SessionKey> changed;
    for (const auto &[key, row] : rows) {
        if (row)
            changed.push_back(key);
        else if (m_rows.contains(key))
            gone.push_back(key);
    }
    if (!gone.empty())
        removeRows(gone);
    for (const SessionKey &key : changed) {
        const auto [place, isNew] = m_rows.try_emplace(key);
        if (!isNew)
            m_census.remove(place->second);
        m_census.add(place->second = std::move(*rows[key]));
    }
    if (!changed.empty())
        Q_EMIT rowsUpdated(changed);
}

void LiveFleet::removeRows(const std::vector<SessionKey> &keys)
{
    Q_EMIT rowsLeaving(keys);
    for (const SessionKey &key : keys)
        m_census.remove(m_rows.extract(key).mapped());
    Q_EMIT rowsLeft();
}

void LiveFleet::journalChanged()
{
    m_mailbox.post([this] { Q_EMIT journalUpdated(); });
}

void LiveFleet::problemsChanged(std::vector<Error> problems)
{
    m_reports.addMessage([this, problems = std::move(problems)] {
        m_problems = problems;
        Q_EMIT problemsUpdated();
    });
}

void LiveFleet::preferencesChanged(const Preferences &preferences)
{
    m_reports.addMessage([this, preferences] {
        m_preferences = preferences;
        Q_EMIT preferencesUpdated();
    });
}

void LiveFleet::alertsChanged(const std::vector<Alert> &alerts)
{
    m_reports.addMessage([this, alerts] {
        m_alerts = alerts;
        Q_EMIT alertsUpdated();
    });
}

void LiveFleet::alerted(const std::vector<Alert> &news)
{
    m_reports.addMessage([this, news] { Q_EMIT alertsArose(news); });
}

void LiveFleet::approvalsChanged(const std::vector<Approval> &approvals)
{
    m_reports.addMessage([this, approvals] {
        m_approvals = approvals;
        Q_EMIT approvalsUpdated();
    });
}

void LiveFleet::recorderChanged(const std::optional<RecorderStatus> &status)
{
    m_reports.addMessage([this, status] {
        m_recorder = status;
        Q_EMIT recorderUpdated();
    });
}

} // namespace sandpiper
