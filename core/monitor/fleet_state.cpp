#include "core/monitor/fleet_state.h"

#include "core/base/text.h"

#include <algorithm>
#include <ranges>

namespace sandpiper {
namespace {

// Measuring costs the host, so what nobody is looking at is measured seldom, and only a few at a time.
constexpr Milliseconds watchedInterval = 2s;
constexpr Milliseconds onDemandInterval = 5s;
constexpr Milliseconds unwatchedInterval = 30s;
constexpr size_t maxUnwatchedAtOnce = 4;

template <typename Slots>
auto slotsOf(Slots &slots, const std::string &host)
{
    return std::ranges::subrange(slots.lower_bound({host, {}}), slots.lower_bound({host + '\0', {}}));
}

const std::string &hostNameOf(const HostStatus &status)
{
    return status.entry.config.name;
}

} // namespace

FleetState::FleetState(MonitorListener &listener)
    : m_listener(listener)
{}

void FleetState::setHosts(std::vector<HostStatus> hosts)
{
    const std::scoped_lock lock(m_mutex);
    for (HostStatus &host : hosts) {
        if (const auto old = std::ranges::find(m_hosts, hostNameOf(host), hostNameOf); old != m_hosts.end())
            host = {host.entry, old->health, old->problem, old->lastSeen, host.writable, old->capacity, old->note};
    }
    if (hosts == m_hosts)
        return;
    m_hosts = std::move(hosts);
    removeWhere(
        [this](const SessionKey &key) { return std::ranges::find(m_hosts, key.host, hostNameOf) == m_hosts.end(); });
    replaceApprovals(
        [this](const Approval &one) {
            return one.waitsAtHost && std::ranges::count(m_hosts, one.host, hostNameOf) == 0;
        },
        {});
    m_listener.hostsChanged(m_hosts);
}

void FleetState::setApprovals(const std::string &host, const std::vector<Approval> &approvals)
{
    const std::scoped_lock lock(m_mutex);
    replaceApprovals([&host](const Approval &one) { return (one.waitsAtHost ? one.host : "") == host; }, approvals);
}

void FleetState::replaceApprovals(const std::function<bool(const Approval &)> &gone, const std::vector<Approval> &added)
{
    std::vector<Approval> all = added;
    std::ranges::remove_copy_if(m_approvals, std::back_inserter(all), gone);
    std::ranges::sort(all, {}, [](const Approval &one) { return std::tie(one.askedAt, one.host, one.id); });
    if (std::exchange(m_approvals, all) == all)
        return;
    m_listener.approvalsChanged(all);
    updateWorkOfRows();
}

void FleetState::setWork(const std::map<std::string, Work> &work)
{
    const std::scoped_lock lock(m_mutex);
    std::map<std::string, std::shared_ptr<const Work>> fresh;
    for (const auto &[id, one] : work) {
        const auto known = m_work.find(id);
        fresh[id] = known != m_work.end() && *known->second == one ? known->second : std::make_shared<Work>(one);
    }
    if (std::exchange(m_work, fresh) != fresh)
        updateWorkOfRows();
}

bool FleetState::addWorkTo(SessionRow &row) const
{
    const auto found = m_work.find(row.info.id);
    const std::pair before(std::exchange(row.work, found == m_work.end() ? nullptr : found->second), row.question);
    row.noteApprovals(m_approvals);
    return before != std::pair(row.work, row.question);
}

void FleetState::updateWorkOfRows()
{
    std::vector<SessionRow> changed;
    for (auto &[key, slot] : m_slots) {
        if (addWorkTo(slot.row))
            changed.push_back(slot.row);
    }
    if (!changed.empty())
        m_listener.rowsChanged(std::move(changed));
}

void FleetState::setProblems(std::vector<Error> problems)
{
    const std::scoped_lock lock(m_mutex);
    if (problems == m_problems)
        return;
    m_problems = std::move(problems);
    m_listener.problemsChanged(m_problems);
}

void FleetState::setPreferences(const Preferences &preferences)
{
    const std::scoped_lock lock(m_mutex);
    if (std::exchange(m_preferences, preferences) != preferences)
        m_listener.preferencesChanged(preferences);
}

void FleetState::setRecorder(const std::optional<RecorderStatus> &status)
{
    const std::scoped_lock lock(m_mutex);
    if (std::exchange(m_recorder, status) != status)
        m_listener.recorderChanged(status);
}

std::vector<UsageReading> FleetState::takeReadings()
{
    const std::scoped_lock lock(m_mutex);
    return std::exchange(m_readings, {});
}

std::vector<SessionKey> FleetState::closingSoon() const
{
    const std::scoped_lock lock(m_mutex);
    const Timestamp moment = now();
    std::vector<SessionKey> keys;
    for (const auto &[key, slot] : m_slots) {
        if (slot.row.timeLeft(moment).value_or(Milliseconds::max()) < 5min)
            keys.push_back(key);
    }
    return keys;
}

void FleetState::noteOutOfMemory(const ActivityEvent &event)
{
    const std::scoped_lock lock(m_mutex);
    const SessionKey key{event.host, event.sessionId};
    if (const auto slot = m_slots.find(key); slot != m_slots.end() && slot->second.row.info.tool.empty())
        return;
    // Use our own clock, since the entry expires by that clock.
    (m_memoryKills[key] = event).at = now();
}

void FleetState::raiseAlerts(const std::set<SessionKey> &unexported)
{
    const std::scoped_lock lock(m_mutex);
    const Timestamp moment = now();
    std::vector<Alert> rowless;
    std::vector<Alert> all;
    std::vector<SessionRow> changed;
    std::erase_if(m_memoryKills,
                  [moment](const auto &kill) { return moment - kill.second.at > AlertDeduplicator::quietTime; });
    for (const HostStatus &host : m_hosts) {
        for (const auto &[key, kill] : slotsOf(m_memoryKills, hostNameOf(host))) {
            if (!m_slots.contains(key))
                rowless.push_back({Alert::OutOfMemory, key,
                                   key.host + "/" + printable(kill.sessionName) + " ran out of memory, and is gone."});
        }
        Occupancy occupancy;
        for (auto &[key, slot] : slotsOf(m_slots, hostNameOf(host))) {
            auto marks = std::tie(slot.row.closesUnexported, slot.row.lostProcessToMemory);
            if (const std::tuple due(unexported.contains(key), m_memoryKills.contains(key)); marks != due) {
                marks = due;
                changed.push_back(slot.row);
            }
            occupancy.add(slot.row.info);
            std::ranges::move(alertsFor(slot.row, moment), std::back_inserter(all));
        }
        if (std::optional<Alert> alert = alertFor(host, occupancy, moment))
            rowless.push_back(std::move(*alert));
    }
    all.insert(all.begin(), rowless.begin(), rowless.end());

    if (!changed.empty())
        m_listener.rowsChanged(std::move(changed));
    if (std::exchange(m_rowlessAlerts, rowless) != rowless)
        m_listener.rowlessAlertsChanged(rowless);
    if (const std::vector<Alert> news = m_news.among(all, m_preferences.mutedAlerts, moment); !news.empty())
        m_listener.alerted(news);
}

void FleetState::journalChanged()
{
    const std::scoped_lock lock(m_mutex);
    m_listener.journalChanged();
}

void FleetState::setSessions(const std::string &host, std::vector<SessionInfo> sessions)
{
    const std::scoped_lock lock(m_mutex);
    std::set<std::string> ids;
    std::vector<SessionRow> changed;
    for (SessionInfo &session : sessions) {
        const SessionKey key = session.key();
        ids.insert(key.id);
        if (merge(std::move(session)))
            changed.push_back(m_slots[key].row);
    }
    removeWhere([&](const SessionKey &key) { return key.host == host && !ids.contains(key.id); });
    if (!changed.empty())
        m_listener.rowsChanged(std::move(changed));
    setHealth(host, HostHealth::Live, std::nullopt, std::nullopt);
}

void FleetState::setOffline(const std::string &host, const Error &problem, std::optional<Timestamp> lastSeen)
{
    const std::scoped_lock lock(m_mutex);
    std::vector<SessionRow> changed;
    for (auto &[key, slot] : slotsOf(m_slots, host)) {
        if (slot.row.staleSince)
            continue;
        slot.row.staleSince = lastSeen.value_or(now());
        slot.row.usage.reset();
        changed.push_back(slot.row);
    }
    if (!changed.empty())
        m_listener.rowsChanged(std::move(changed));
    setHealth(host, HostHealth::Offline, problem, lastSeen);
}

void FleetState::setCapacity(const std::string &host, const Capacity &capacity)
{
    const std::scoped_lock lock(m_mutex);
    const auto status = std::ranges::find(m_hosts, host, hostNameOf);
    if (status != m_hosts.end() && std::exchange(status->capacity, capacity) != capacity)
        m_listener.hostsChanged(m_hosts);
}

void FleetState::setNote(const std::string &host, const std::string &note)
{
    const std::scoped_lock lock(m_mutex);
    const auto status = std::ranges::find(m_hosts, host, hostNameOf);
    if (status != m_hosts.end() && std::exchange(status->note, note) != note)
        m_listener.hostsChanged(m_hosts);
}

void FleetState::putSession(SessionInfo session)
{
    const std::scoped_lock lock(m_mutex);
    const SessionKey key = session.key();
    if (merge(std::move(session)))
        m_listener.rowsChanged({m_slots[key].row});
}

void FleetState::removeSession(const SessionKey &key)
{
    const std::scoped_lock lock(m_mutex);
    if (m_slots.erase(key) > 0)
        m_listener.rowsRemoved({key});
}

void FleetState::setUsage(const SessionKey &key, const Result<Usage> &usage)
{
    const std::scoped_lock lock(m_mutex);
    const auto found = m_slots.find(key);
    if (found == m_slots.end())
        return;
    SessionRow &row = found->second.row;
    found->second.measuredAt = Deadline::clock::now();
    if (row.staleSince || !row.info.isAbleTo(Ability::Usage) || (!usage && !row.usage))
        return;

    if (usage) {
        row.usage = withCpuRate(*usage, row.usage.value_or(Usage()));
        m_readings.push_back({row.info, now(), *row.usage});
        row.history.push_back({now(), row.usage->cpuPercent, row.usage->memoryBytes});
        const Timestamp oldest = now() - SessionRow::historyKept;
        std::erase_if(row.history, [oldest](const UsagePoint &point) { return point.at < oldest; });
    } else {
        row.usage.reset();
    }
    m_listener.rowsChanged({row});
}

void FleetState::setLastCommand(const SessionKey &key, const std::optional<ActivityEvent> &command)
{
    const std::scoped_lock lock(m_mutex);
    const auto found = m_slots.find(key);
    if (found == m_slots.end() || found->second.row.lastCommand == command)
        return;
    found->second.row.lastCommand = command;
    m_listener.rowsChanged({found->second.row});
}

void FleetState::setInterest(std::set<SessionKey> keys)
{
    const std::scoped_lock lock(m_interestMutex);
    m_interest = std::move(keys);
}

std::set<SessionKey> FleetState::interest() const
{
    const std::scoped_lock lock(m_interestMutex);
    return m_interest;
}

void FleetState::dropOldUsage()
{
    const std::scoped_lock lock(m_mutex);
    std::vector<SessionRow> changed;
    for (auto &[key, slot] : m_slots) {
        if (slot.row.info.traits->isMeasuredOnDemand && slot.row.usage
            && slot.measuredAt < Deadline::clock::now() - unwatchedInterval) {
            slot.row.usage.reset();
            changed.push_back(slot.row);
        }
    }
    if (!changed.empty())
        m_listener.rowsChanged(std::move(changed));
}

std::vector<SessionKey> FleetState::keys() const
{
    const std::scoped_lock lock(m_mutex);
    const auto all = std::views::keys(m_slots);
    return {all.begin(), all.end()};
}

std::vector<SessionInfo> FleetState::sessionsInReach(const std::string &host) const
{
    const std::scoped_lock lock(m_mutex);
    std::vector<SessionInfo> sessions;
    for (const auto &[key, slot] : slotsOf(m_slots, host)) {
        if (!slot.row.staleSince)
            sessions.push_back(slot.row.info);
    }
    return sessions;
}

std::vector<SessionInfo> FleetState::dueForMeasuring(const std::string &host) const
{
    const std::set<SessionKey> watched = interest();
    const std::scoped_lock lock(m_mutex);
    const Deadline moment = Deadline::clock::now();
    std::vector<SessionInfo> due;
    std::vector<const SessionInfo *> nearlyDue;
    std::multimap<std::optional<Deadline>, const SessionInfo *> unwatched;
    for (const auto &[key, slot] : slotsOf(m_slots, host)) {
        if (slot.row.staleSince || !slot.row.info.isAbleTo(Ability::Usage))
            continue;
        const auto isOlderThan = [&, measuredAt = slot.measuredAt](Milliseconds age) {
            return !measuredAt || moment - *measuredAt >= age;
        };
        // A rate takes two samples, so the second follows the first at once.
        const bool awaitsRate = slot.row.usage && !slot.row.usage->cpuPercent && slot.row.history.size() == 1;
        const bool isOnDemand = slot.row.info.traits->isMeasuredOnDemand;
        if (watched.contains(key) && (awaitsRate || isOlderThan(isOnDemand ? onDemandInterval : watchedInterval)))
            due.push_back(slot.row.info);
        else if (watched.contains(key) && !isOnDemand && isOlderThan(watchedInterval / 2))
            nearlyDue.push_back(&slot.row.info);
        else if (!isOnDemand && !m_leavesWorkToWindow && isOlderThan(unwatchedInterval))
            unwatched.emplace(slot.measuredAt, &slot.row.info);
    }
    // Rows that are measured together are painted together, so these fall in with the others.
    if (!due.empty())
        std::ranges::transform(nearlyDue, std::back_inserter(due), [](const SessionInfo *info) { return *info; });
    for (const auto &[measuredAt, info] : unwatched | std::views::take(maxUnwatchedAtOnce))
        due.push_back(*info);
    return due;
}

bool FleetState::merge(SessionInfo session)
{
    Slot &slot = m_slots[session.key()];
    SessionRow &row = slot.row;
    if (row.info == session && !row.staleSince)
        return false;
    row.info = std::move(session);
    row.staleSince.reset();
    addWorkTo(row);
    if (!row.info.isAbleTo(Ability::Usage)) {
        row.usage.reset();
        slot.measuredAt.reset();
    }
    return true;
}

void FleetState::setHealth(const std::string &host, HostHealth health, std::optional<Error> problem,
                           std::optional<Timestamp> lastSeen)
{
    const auto status = std::ranges::find(m_hosts, host, hostNameOf);
    if (status == m_hosts.end())
        return;
    const HostStatus updated{status->entry, health, std::move(problem), lastSeen, status->writable, status->capacity};
    if (std::exchange(*status, updated) != updated)
        m_listener.hostsChanged(m_hosts);
}

void FleetState::removeWhere(const std::function<bool(const SessionKey &)> &gone)
{
    std::vector<SessionKey> removed;
    std::ranges::copy_if(std::views::keys(m_slots), std::back_inserter(removed), gone);
    for (const SessionKey &key : removed)
        m_slots.erase(key);
    if (!removed.empty())
        m_listener.rowsRemoved(std::move(removed));
}

} // namespace sandpiper
