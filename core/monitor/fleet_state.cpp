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
constexpr Milliseconds busyInterval = 4s; ///< So that the alert for a busy session ends soon after its cause.
constexpr size_t maxUnwatchedAtOnce = 4;
constexpr Milliseconds watchedDiskInterval = 15s;
constexpr Milliseconds unwatchedDiskInterval = 2min;

const std::string &hostNameOf(const HostStatus &status)
{
    return status.entry.config.name;
}

/// Measuring a disk reads every folder, so it is done again only after some sign of work.
bool needsDiskMeasured(const SessionSlot &slot, Milliseconds interval, Timestamp at)
{
    const SessionRow &row = slot.row;
    const SessionInfo &info = row.info;
    if (slot.owner || row.staleSince || info.tool.empty() || !info.abilities.has(Ability::Usage)
        || slot.diskFailedAt > at - 10min)
        return false;
    // Docker fails to remove a container that is being measured, and tools tend to do that soon after a start or a
    // stop.
    if ((info.isContainer || info.container.info) && std::max(info.createdAt, info.stateSince) > at - 10s)
        return false;

    const std::optional<Timestamp> measuredAt = row.figures.diskMeasuredAt;
    const std::optional<Timestamp> commandEnd = row.lastCommand ? std::optional(row.lastCommand->end()) : std::nullopt;
    return !measuredAt
           || (*measuredAt < at - interval
               && measuredAt < std::max({info.stateSince, info.idleTimer.lastActive, slot.lastUsedCpu, commandEnd}));
}

} // namespace

FleetState::FleetState(MonitorListener &listener)
    : m_listener(listener)
{}

void FleetState::setHosts(std::vector<HostStatus> hosts)
{
    const std::scoped_lock lock(m_mutex);
    for (HostStatus &host : hosts) {
        if (const auto old = std::ranges::find(m_hosts, hostNameOf(host), hostNameOf); old != m_hosts.end()) {
            const HostStatus fresh = std::exchange(host, *old);
            host.entry = fresh.entry;
            host.writable = fresh.writable;
        }
    }
    if (hosts == m_hosts)
        return;

    m_hosts = std::move(hosts);
    std::vector<std::string> names;
    std::ranges::transform(m_hosts, std::back_inserter(names), hostNameOf);
    std::vector<SessionKey> gone;
    for (const Slot &slot : m_slots.all()) {
        if (std::ranges::count(names, slot.row.info.host) == 0)
            gone.push_back(slot.row.info.key());
    }
    for (const SessionKey &key : gone)
        m_slots.remove(key);
    replaceApprovals(
        [&names](const Approval &one) { return one.waitsAtHost && std::ranges::count(names, one.host) == 0; }, {});
    m_slots.setHostOrder(std::move(names));
    publish();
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
    for (Slot &slot : m_slots.all()) {
        if (addWorkTo(slot.row))
            m_slots.touch(slot);
    }
    publish();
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

std::vector<JoinLog::Join> FleetState::takeJoins()
{
    const std::scoped_lock lock(m_mutex);
    return m_slots.takeJoins();
}

std::vector<SessionKey> FleetState::closingSoon() const
{
    const std::scoped_lock lock(m_mutex);
    const Timestamp moment = now();
    std::vector<SessionKey> keys;
    for (const Slot &slot : m_slots.all()) {
        if (slot.row.timeLeft(moment).value_or(Milliseconds::max()) < 5min)
            keys.push_back(slot.row.info.key());
    }
    return keys;
}

void FleetState::journalChanged()
{
    const std::scoped_lock lock(m_mutex);
    m_listener.journalChanged();
}

void FleetState::setSessions(const std::string &host, std::vector<SessionInfo> sessions)
{
    const std::scoped_lock lock(m_mutex);
    std::set<std::string> gone;
    for (const Slot &slot : m_slots.of(host))
        gone.insert(slot.row.info.id);
    for (SessionInfo &session : sessions) {
        gone.erase(session.id);
        merge(std::move(session));
    }
    for (const std::string &id : gone)
        m_slots.remove({host, id});
    publish();
    setHealth(host, HostHealth::Live, std::nullopt, std::nullopt);
}

void FleetState::setOffline(const std::string &host, const Error &problem, std::optional<Timestamp> lastSeen)
{
    const std::scoped_lock lock(m_mutex);
    for (Slot &slot : m_slots.of(host)) {
        if (slot.row.staleSince)
            continue;
        slot.row.staleSince = lastSeen.value_or(now());
        slot.row.usage.reset();
        slot.busySince.reset();
        m_slots.rejoin(slot);
    }
    publish();
    setHealth(host, HostHealth::Offline, problem, lastSeen);
}

void FleetState::setCapacity(const std::string &host, const Capacity &capacity)
{
    const std::scoped_lock lock(m_mutex);
    changeHost(host, [&capacity](HostStatus &status) { status.capacity = capacity; });
}

void FleetState::setNote(const std::string &host, const std::string &note)
{
    const std::scoped_lock lock(m_mutex);
    changeHost(host, [&note](HostStatus &status) { status.note = note; });
}

void FleetState::setDrift(const std::string &host, const std::string &drift)
{
    const std::scoped_lock lock(m_mutex);
    changeHost(host, [&drift](HostStatus &status) {
        status.drift = drift;
        status.isDriftKnown = true;
    });
}

void FleetState::noteRestart(const std::string &host, Timestamp at)
{
    const std::scoped_lock lock(m_mutex);
    changeHost(host, [at](HostStatus &status) { status.restartedAt = at; });
}

void FleetState::putSession(SessionInfo session)
{
    const std::scoped_lock lock(m_mutex);
    merge(std::move(session));
    publish();
}

void FleetState::removeSession(const SessionKey &key)
{
    const std::scoped_lock lock(m_mutex);
    m_slots.remove(key);
    publish();
}

void FleetState::setUsage(const SessionKey &key, const Result<Usage> &usage)
{
    const std::scoped_lock lock(m_mutex);
    Slot *slot = m_slots.find(key);
    if (!slot)
        return;
    SessionRow &row = slot->row;
    slot->measuredAt = Deadline::clock::now();
    if (row.staleSince || slot->owner || !row.info.isAbleTo(Ability::Usage) || (!usage && !row.usage))
        return;

    std::optional<double> percent;
    if (usage) {
        const Usage &measured = row.usage.emplace(withCpuRate(*usage, row.usage.value_or(Usage())));
        percent = measured.cpuPercent;
        m_readings.push_back({row.info, now(), measured});
        row.history.push_back({now(), percent, measured.memoryBytes});
        const Timestamp oldest = now() - SessionRow::historyKept;
        std::erase_if(row.history, [oldest](const UsagePoint &point) { return point.at < oldest; });
    } else {
        row.usage.reset();
    }
    if (percent >= 1)
        slot->lastUsedCpu = now();
    const bool isBusy = percent >= thresholdsFor(m_preferences.thresholds, key.host, row.info.tenant).cpuPercent;
    slot->busySince = isBusy ? std::optional(slot->busySince.value_or(now())) : std::nullopt;
    m_listener.rowsChanged({row});
}

void FleetState::setLastCommand(const SessionKey &key, const std::optional<ActivityEvent> &command)
{
    const std::scoped_lock lock(m_mutex);
    if (Slot *slot = m_slots.find(key); slot && std::exchange(slot->row.lastCommand, command) != command) {
        m_slots.touch(*slot);
        publish();
    }
}

void FleetState::setFigures(const std::map<SessionKey, SessionFigures> &figures)
{
    const std::scoped_lock lock(m_mutex);
    for (auto [key, stored] : figures) {
        Slot *slot = m_slots.find(key);
        if (!slot)
            continue;
        // Without a recorder, what this process measures is not stored.
        if (const SessionFigures &own = slot->row.figures; own.diskMeasuredAt > stored.diskMeasuredAt)
            std::tie(stored.diskBytes, stored.diskMeasuredAt, stored.diskHourBefore) =
                std::tie(own.diskBytes, own.diskMeasuredAt, own.diskHourBefore);
        if (std::exchange(slot->row.figures, stored) != stored)
            m_slots.touch(*slot);
    }
    publish();
}

void FleetState::setDisk(const SessionKey &key, const Result<std::uint64_t> &bytes)
{
    const std::scoped_lock lock(m_mutex);
    Slot *slot = m_slots.find(key);
    if (slot && !bytes)
        slot->diskFailedAt = now();
    if (!slot || !bytes)
        return;

    std::vector<std::pair<Timestamp, std::uint64_t>> &sizes = slot->diskSizes;
    if (sizes.empty() || sizes.back().second != *bytes)
        sizes.emplace_back(now(), *bytes);
    while (sizes.size() > 1 && sizes[1].first < now() - 1h)
        sizes.erase(sizes.begin());

    // Until this process has watched for an hour, the journal may know better what the size was then.
    SessionFigures &figures = slot->row.figures;
    if (sizes.front().first < now() - 1h)
        figures.diskHourBefore = sizes.front().second;
    else if (figures.diskMeasuredAt < now() - 1h)
        figures.diskHourBefore = *bytes;
    figures.diskBytes = *bytes;
    figures.diskMeasuredAt = now();
    m_readings.push_back({slot->row.info, now(), {}, *bytes});
    m_slots.touch(*slot);
    publish();
}

void FleetState::setEnding(const SessionKey &key, const std::optional<JoinLog::Ending> &ending)
{
    const std::scoped_lock lock(m_mutex);
    if (Slot *slot = m_slots.find(key); slot && std::exchange(slot->ending, ending) != ending) {
        m_slots.rejoin(*slot);
        publish();
    }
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
    for (Slot &slot : m_slots.all()) {
        if (slot.row.info.traits->isMeasuredOnDemand && slot.row.usage
            && slot.measuredAt < Deadline::clock::now() - unwatchedInterval) {
            slot.row.usage.reset();
            slot.busySince.reset();
            m_slots.touch(slot);
        }
    }
    publish();
}

bool FleetState::isLive(const std::string &host) const
{
    const std::scoped_lock lock(m_mutex);
    const auto status = std::ranges::find(m_hosts, host, hostNameOf);
    return status != m_hosts.end() && status->health == HostHealth::Live;
}

std::vector<SessionKey> FleetState::keys() const
{
    const std::scoped_lock lock(m_mutex);
    std::vector<SessionKey> all;
    for (const Slot &slot : m_slots.all())
        all.push_back(slot.row.info.key());
    return all;
}

std::vector<SessionKey> FleetState::sessionsWithSandboxDown() const
{
    const std::scoped_lock lock(m_mutex);
    std::vector<SessionKey> down;
    for (const Slot &slot : m_slots.all()) {
        if (slot.row.info.isSandboxDown)
            down.push_back(slot.row.info.key());
    }
    return down;
}

std::vector<SessionInfo> FleetState::sessionsInReach(const std::string &host) const
{
    const std::scoped_lock lock(m_mutex);
    std::vector<SessionInfo> sessions;
    for (const Slot &slot : m_slots.of(host)) {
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
    for (const Slot &slot : m_slots.of(host)) {
        if (slot.owner || slot.row.staleSince || slot.row.info.isSandboxDown || !slot.row.info.isAbleTo(Ability::Usage))
            continue;
        const auto isOlderThan = [&, measuredAt = slot.measuredAt](Milliseconds age) {
            return !measuredAt || moment - *measuredAt >= age;
        };
        // A rate takes two samples, so the second follows the first at once.
        const bool awaitsRate = slot.row.usage && !slot.row.usage->cpuPercent && slot.row.history.size() == 1;
        const bool isWatched = watched.contains(slot.row.info.key());
        const bool isOnDemand = slot.row.info.traits->isMeasuredOnDemand;
        if (isWatched && (awaitsRate || isOlderThan(isOnDemand ? onDemandInterval : watchedInterval)))
            due.push_back(slot.row.info);
        else if (isWatched && !isOnDemand && isOlderThan(watchedInterval / 2))
            nearlyDue.push_back(&slot.row.info);
        else if (!isOnDemand && !m_leavesWorkToWindow
                 && isOlderThan(awaitsRate || slot.busySince || slot.row.usesCpuForLong ? busyInterval
                                                                                        : unwatchedInterval))
            unwatched.emplace(slot.measuredAt, &slot.row.info);
    }
    // Rows that are measured together are painted together, so these fall in with the others.
    if (!due.empty())
        std::ranges::transform(nearlyDue, std::back_inserter(due), [](const SessionInfo *info) { return *info; });
    for (const auto &[measuredAt, info] : unwatched | std::views::take(maxUnwatchedAtOnce))
        due.push_back(*info);
    return due;
}

std::optional<SessionInfo> FleetState::dueForDisk(const std::string &host) const
{
    const std::set<SessionKey> watched = interest();
    const std::scoped_lock lock(m_mutex);
    const Timestamp moment = now();
    const Slot *oldest = nullptr;
    const auto consider = [&](const Slot *slot, Milliseconds interval) {
        if (slot && needsDiskMeasured(*slot, interval, moment)
            && (!oldest || slot->row.figures.diskMeasuredAt < oldest->row.figures.diskMeasuredAt))
            oldest = slot;
    };
    for (const SessionKey &key : watched)
        consider(key.host == host ? m_slots.find(key) : nullptr, watchedDiskInterval);
    if (!oldest && m_measuresEveryDisk) {
        for (const Slot &slot : m_slots.of(host))
            consider(&slot, unwatchedDiskInterval);
    }
    return oldest ? std::optional(oldest->row.info) : std::nullopt;
}

void FleetState::merge(SessionInfo session)
{
    if (Slot *slot = m_slots.put(std::move(session)))
        addWorkTo(slot->row);
}

void FleetState::publish()
{
    auto [rows, removed] = m_slots.takeChanges();
    if (!removed.empty())
        m_listener.rowsRemoved(std::move(removed));
    if (!rows.empty())
        m_listener.rowsChanged(std::move(rows));
}

void FleetState::changeHost(const std::string &name, const std::function<void(HostStatus &)> &change)
{
    const auto status = std::ranges::find(m_hosts, name, hostNameOf);
    if (status == m_hosts.end())
        return;
    HostStatus changed = *status;
    change(changed);
    if (std::exchange(*status, changed) != changed)
        m_listener.hostsChanged(m_hosts);
}

void FleetState::setHealth(const std::string &host, HostHealth health, std::optional<Error> problem,
                           std::optional<Timestamp> lastSeen)
{
    changeHost(host, [&](HostStatus &status) {
        status.health = health;
        status.problem = std::move(problem);
        status.lastSeen = lastSeen;
        status.note.clear();
    });
}

} // namespace sandpiper
