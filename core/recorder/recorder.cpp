#include "core/recorder/recorder.h"

#include "core/base/log.h"
#include "core/recorder/disk_budget.h"
#include "core/store/usage_history.h"

#include <algorithm>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

namespace sandpiper {

namespace {

constexpr Milliseconds upkeepInterval = 5min;
constexpr Milliseconds outputStoreInterval = 1s;
constexpr int lowPriority = 15;

} // namespace

Recorder::Recorder(Fleet &fleet, MonitorListener &listener, RecorderStatus status,
                   const std::optional<Environment> &desktop)
    : m_fleet(fleet)
    , m_listener(listener)
    , m_status(std::move(status))
    , m_notifier(desktop)
    , m_preferences(loadPreferences(fleet.folders().settings)
                        .map([](const Preferences &loaded) { return std::optional(loaded); })
                        .value_or(std::nullopt))
    , m_monitor(fleet, *this, {}, Monitor::Role::Recorder)
    , m_thread(std::bind_front(&Recorder::run, this))
{}

Recorder::~Recorder()
{
    m_stop.request_stop();
}

void Recorder::hurryEvents()
{
    m_putsEventsFirst = true;
    m_monitor.hurryEvents();
}

void Recorder::hostsChanged(std::vector<HostStatus> hosts)
{
    m_listener.hostsChanged(hosts);
    const std::scoped_lock lock(m_mutex);
    m_news.hosts = std::move(hosts);
    m_sleep.interrupt();
}

void Recorder::rowsChanged(std::vector<SessionRow> rows)
{
    m_listener.rowsChanged(rows);
    const std::scoped_lock lock(m_mutex);
    for (SessionRow &row : rows) {
        row.history.clear();
        const SessionKey key = row.info.key();
        m_news.rows[key] = std::move(row);
    }
    m_sleep.interrupt();
}

void Recorder::rowsRemoved(std::vector<SessionKey> keys)
{
    m_listener.rowsRemoved(keys);
    const std::scoped_lock lock(m_mutex);
    for (const SessionKey &key : keys)
        m_news.rows[key].reset();
}

void Recorder::approvalsChanged(const std::vector<Approval> &approvals)
{
    const std::scoped_lock lock(m_mutex);
    m_approvals = approvals;
    m_sleep.interrupt();
}

void Recorder::preferencesChanged(const Preferences &preferences)
{
    m_listener.preferencesChanged(preferences);
    const std::scoped_lock lock(m_mutex);
    m_news.preferences = preferences;
}

void Recorder::alerted(const std::vector<Alert> &news)
{
    m_listener.alerted(news);
    const std::scoped_lock lock(m_mutex);
    m_news.alerts.insert(m_news.alerts.end(), news.begin(), news.end());
    m_sleep.interrupt();
}

void Recorder::notify(const std::vector<Alert> &alerts, const std::vector<Approval> &approvals)
{
    if (!m_notifier)
        return;
    // An open window sends its own.
    const bool isOurTask =
        (!alerts.empty() || !approvals.empty()) && !RecorderFolder(m_fleet.folders().data).isWindowOpen();
    if (isOurTask && !alerts.empty())
        m_notifier->announce(alerts);
    m_notifier->follow(isOurTask ? approvals : std::vector<Approval>());
}

void Recorder::run(const std::stop_token &stop)
{
    for (Milliseconds pause = 0ms; m_sleep.sleep(pause, stop);) {
        std::unique_lock lock(m_mutex);
        const News news = std::exchange(m_news, {});
        const std::vector<Approval> approvals = m_approvals;
        lock.unlock();

        if (news.hosts)
            takeHosts(*news.hosts);
        if (news.preferences) {
            m_preferences = news.preferences;
            m_nextUpkeep = {};
        }
        for (const auto &[key, row] : news.rows) {
            if (row && !row->staleSince)
                takeRow(*row);
            else
                m_sessions.erase(key);
        }
        notify(news.alerts, approvals);
        startUpkeep();
        pause = startSteps();
    }
}

void Recorder::takeHosts(const std::vector<HostStatus> &hosts)
{
    RecorderStatus status = m_status;
    status.unrecorded.clear();
    m_hostsThatAllowCopies.clear();
    for (const HostStatus &host : hosts) {
        if (host.problem)
            status.unrecorded[host.entry.config.name] = host.problem->message;
        if (host.entry.config.autoCheckpoints)
            m_hostsThatAllowCopies.insert(host.entry.config.name);
    }
    if (std::exchange(m_status, status) != status)
        ignoreFailure(RecorderFolder(m_fleet.folders().data).save(status));
}

void Recorder::takeRow(const SessionRow &row)
{
    const SessionInfo &info = row.info;
    const std::shared_ptr<HostHandle> host = m_fleet.host(info.host).value_or(nullptr);
    // Other containers, and machines that are no sandboxes, have only their events and their usage recorded.
    if (!host || info.tool.empty() || !info.isolated)
        return;

    Followed &followed = m_sessions[info.key()];
    const bool isNew = !followed.recorder || followed.recorder->host() != host;
    if (isNew)
        followed = {std::make_shared<SessionRecorder>(host, row)};
    else
        followed.recorder->take(row);

    if (isNew && host->isThisComputer() && info.createdAt > now() - 3s)
        measureStart(host, info);
    followOutput(followed, info, isNew);
    followed.state = info.state;
    followed.isMeasuredWhileBusy = host->isThisComputer() || info.traits->isMeasuredOnDemand;
}

void Recorder::followOutput(Followed &followed, const SessionInfo &info, bool isNew)
{
    const std::shared_ptr<HostHandle> &host = followed.recorder->host();
    if (!info.isAbleTo(Ability::Logs) || (followed.output && !followed.output->hasEnded()))
        return;

    const bool isHere = host->isThisComputer();
    const bool isAboutToStart = info.state == SessionState::Created && isNew && info.createdAt > now() - 3s;
    const bool follows = isAboutToStart || info.state == SessionState::Running;
    const bool hasChanged = info.state != followed.state;
    if (follows) {
        if (!hasChanged && Deadline::clock::now() < followed.nextOutputTry)
            return;
        followed.nextOutputTry = Deadline::clock::now() + 1min;
        const auto isFollowedThere = [&info](const auto &one) {
            return one.first.host == info.host && one.second.output && !one.second.output->hasEnded();
        };
        if (std::cmp_greater_equal(std::ranges::count_if(m_sessions, isFollowedThere),
                                   isHere ? maxFollowedHere : maxFollowedElsewhere))
            return;
    } else if (!hasChanged || info.state == SessionState::Created
               || (isNew && !isHere && info.stateSince < now() - SessionRecorder::afterglow)) {
        return;
    }

    const Result<std::shared_ptr<SessionHandle>> session = host->open(info);
    if (!session)
        return;
    followed.output = std::make_shared<OutputFollower>(*session);
    auto task = [output = followed.output, follows, stop = m_stop.get_token()] { output->run(follows, {stop}); };
    if (follows)
        m_workers.spawn(std::move(task));
    else
        m_workers.post(info.host, std::move(task));
}

void Recorder::measureStart(const std::shared_ptr<HostHandle> &host, const SessionInfo &info)
{
    m_workers.spawn([host, info, stop = m_stop.get_token()] {
        const Result<Usage> usage =
            host->open(info).and_then([&stop](const auto &session) { return session->usageAtStart({stop}); });
        if (!usage)
            return;
        UsageReading reading{info, now(), *usage};
        reading.session.stateSince = info.stateSince ? info.stateSince : info.createdAt;
        ignoreFailure(UsageHistory(host->journal()).record({&reading, 1}));
    });
}

Milliseconds Recorder::startSteps()
{
    const bool storesOutput = Deadline::clock::now() >= m_nextOutputStore;
    if (storesOutput)
        m_nextOutputStore = Deadline::clock::now() + outputStoreInterval;

    Milliseconds pause = outputStoreInterval;
    std::set<SessionKey> busy;
    for (const auto &[key, followed] : m_sessions) {
        if (storesOutput && followed.output && followed.output->hasUnstored())
            m_workers.post(Workers::inOrder, [output = followed.output] { output->store(); });

        const std::shared_ptr<SessionRecorder> &recorder = followed.recorder;
        const std::optional<Milliseconds> interval = recorder->pollInterval();
        if (!interval)
            continue;
        pause = std::min(pause, *interval);
        if (recorder->isBusy() && followed.isMeasuredWhileBusy)
            busy.insert(key);
        if (recorder->claimStep()) {
            m_workers.post(key.host, [recorder, allowsCopies = m_hostsThatAllowCopies.contains(key.host),
                                      yields = m_putsEventsFirst.load(), stop = m_stop.get_token()] {
                if (yields)
                    setpriority(PRIO_PROCESS, gettid(), lowPriority);
                if (!stop.stop_requested())
                    recorder->step(allowsCopies, {stop});
            });
        }
    }
    m_monitor.setInterest(std::move(busy));
    return pause;
}

/// Nothing is thinned by a budget that could not be read.
void Recorder::startUpkeep()
{
    if (!m_preferences || m_fleet.isReadOnly() || Deadline::clock::now() < m_nextUpkeep)
        return;
    m_nextUpkeep = Deadline::clock::now() + upkeepInterval;
    m_workers.post("(upkeep)", [&fleet = m_fleet, preferences = *m_preferences, stop = m_stop.get_token()] {
        if (const Result<void> kept = keepWithinBudget(fleet, preferences, {stop}); !kept && !stop.stop_requested())
            log::warning("The record could not be thinned: " + kept.error().text());
        // A large workspace's snapshots leave the heap large.
        malloc_trim(0);
    });
}

} // namespace sandpiper
