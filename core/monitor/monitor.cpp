#include "core/monitor/monitor.h"

#include "core/base/system/damaged_files.h"
#include "core/gate/permission_manager.h"

#include <algorithm>

namespace sandpiper {
namespace {

constexpr Milliseconds settingsInterval = 2s;
constexpr Milliseconds journalInterval = 500ms;

/// However fast events come, the journal is read no more often than this.
constexpr Milliseconds minRoundTime = 30ms;
constexpr int maxChangesRead = 5000;

} // namespace

Monitor::Monitor(Fleet &fleet, MonitorListener &listener, std::string onlyHost, Role role)
    : m_fleet(fleet)
    , m_onlyHost(std::move(onlyHost))
    , m_role(role)
    , m_recorderFolder(fleet.folders().data)
    , m_state(listener)
    , m_recorder(fleet.journal(), [this] { refresh(); })
    , m_thread([this](const std::stop_token &stop) { run(stop); })
{}

void Monitor::refresh()
{
    m_sleep.interrupt();
}

void Monitor::refreshSettings()
{
    m_nextReload = Deadline();
    m_wantsDriftCheck = true;
    refresh();
}

void Monitor::run(const std::stop_token &stop)
{
    std::vector<Error> settingsProblems;
    do {
        // This comes first, so that no row is reported without its work.
        followWork();
        if (Deadline::clock::now() >= m_nextReload.load()) {
            m_nextReload = Deadline::clock::now() + settingsInterval;
            settingsProblems = followSettings();
            m_state.dropOldUsage();
            shareWork();
            followJoins();
            storeUsage();
            followFigures();
            // A keeper that is killed leaves no trace of it, so the work is also read when nothing has been saved.
            m_workRevision.reset();
            raiseAlerts();
        } else {
            followHosts();
            followJoins();
        }

        startRounds();

        std::vector<Error> problems = settingsProblems;
        const Result<void> followed = followJournal();
        if (std::optional<Error> problem = followed ? m_recorder.problem() : followed.error()) {
            problem->message = "Activity is not being recorded: " + problem->message;
            problems.push_back(*problem);
        }
        const Result<std::vector<Approval>> waiting = PermissionManager(m_fleet).approvalBox().waiting({});
        m_state.setApprovals({}, waiting.value_or(std::vector<Approval>()));
        if (!waiting)
            problems.push_back(waiting.error());
        m_state.setProblems(std::move(problems));
    } while (m_sleep.sleep(journalInterval, stop) && sleepFor(minRoundTime, stop));
    for (const std::unique_ptr<HostWatcher> &watcher : m_watchers)
        watcher->requestStop();
    followCheckpointSettings({});
    m_watchers.clear();
    followJoins();
    storeUsage();
}

void Monitor::followWork()
{
    const std::string &folder = m_fleet.folders().data;
    const std::int64_t revision = keeper::WorkStore::revision(folder);
    const std::optional<std::int64_t> before = std::exchange(m_workRevision, revision);
    if (before != revision)
        m_state.setWork(keeper::WorkStore::loadAll(folder));
    if (before.value_or(revision) != revision)
        raiseAlerts();
}

void Monitor::shareWork()
{
    if (m_role == Role::Recorder) {
        m_isRecorded = true;
        m_state.measureEveryDisk();
        m_state.setLeavesWorkToWindow(m_recorderFolder.isWindowOpen());
    } else if (m_role == Role::Window) {
        if (!m_windowLock)
            m_windowLock = m_recorderFolder.announceWindow().value_or(Descriptor());
        const std::optional<RecorderStatus> status = m_recorderFolder.status();
        m_isRecorded = status.has_value();
        m_state.setRecorder(status);
    }
}

void Monitor::storeUsage()
{
    // A journal that cannot be used is reported when it is read.
    if (const std::vector<UsageReading> readings = m_state.takeReadings(); m_isRecorded && !readings.empty())
        ignoreFailure(UsageHistory(m_fleet.journal()).record(readings));
}

void Monitor::followJoins()
{
    if (const std::vector<JoinLog::Join> joins = m_state.takeJoins(); !joins.empty())
        ignoreFailure(JoinLog(m_fleet.journal()).note(joins));
}

void Monitor::followFigures()
{
    if (const auto figures = FigureLog(m_fleet.journal()).changedAfter(m_figuresRead))
        m_state.setFigures(*figures);
    // A container that removes itself leaves its cause of death only in the journal.
    for (const SessionKey &key : m_state.sessionsWithSandboxDown())
        m_state.setEnding(key, JoinLog(m_fleet.journal()).lastEnding(key).value_or(std::nullopt));
}

void Monitor::startRounds()
{
    const bool checksDrift = m_wantsDriftCheck.exchange(false);
    for (const std::unique_ptr<HostWatcher> &watcher : m_watchers) {
        if (checksDrift)
            watcher->sampler().hurryDrift();
        watcher->sampler().startRound(m_measuring);
    }
    for (const auto &[host, checkpointer] : m_checkpointers)
        checkpointer->startRound(m_checkpointing);
}

std::vector<Error> Monitor::followSettings()
{
    const Result<void> reloaded = m_fleet.reload();
    followHosts();
    std::vector<Error> problems = m_fleet.settingsProblems();
    if (!reloaded)
        problems.push_back(reloaded.error());
    if (const Result<void> followed = followPreferences(); !followed)
        problems.push_back(followed.error());
    for (const std::string &folder : std::set{m_fleet.folders().settings, m_fleet.folders().data})
        std::ranges::move(filesSetAsideIn(folder), std::back_inserter(problems));
    return problems;
}

Result<void> Monitor::followPreferences()
{
    const Preferences preferences = SP_TRY(loadPreferences(m_fleet.folders().settings));
    m_state.setPreferences(preferences);
    // A journal that cannot be used is reported when it is read.
    if (preferences.keepsActivityFor && !m_fleet.isReadOnly())
        ignoreFailure(m_fleet.journal().deleteBefore(now() - *preferences.keepsActivityFor));
    return {};
}

void Monitor::raiseAlerts()
{
    std::set<SessionKey> unexported;
    for (const SessionKey &key : m_state.closingSoon()) {
        if (m_fleet.journal().hasUnexportedWork(key).value_or(false))
            unexported.insert(key);
    }
    m_state.markRows(unexported);

    // A window measures most, so it decides if there is one. A recorder must not ask whether a recorder runs.
    const bool decides =
        m_role == Role::Window
        || (!m_recorderFolder.isWindowOpen() && (m_role == Role::Recorder || !m_recorderFolder.status()));
    m_alerts.update(decides ? AlertTracker::Duty::Decide : AlertTracker::Duty::Follow, m_onlyHost);
}

void Monitor::followHosts()
{
    std::vector<FleetMember> members = m_fleet.members();
    if (!m_onlyHost.empty())
        std::erase_if(members, [this](const FleetMember &member) { return member.handle->name() != m_onlyHost; });

    std::set<std::string> replaced;
    std::erase_if(m_watchers, [&](const std::unique_ptr<HostWatcher> &watcher) {
        if (std::ranges::find(members, watcher->host(), &FleetMember::handle) != members.end())
            return false;
        replaced.insert(watcher->host()->name());
        return true;
    });

    const auto statusesExcept = [&members](const std::set<std::string> &names) {
        std::vector<HostStatus> statuses;
        for (const FleetMember &member : members) {
            if (!names.contains(member.handle->name()))
                statuses.push_back({.entry = member.entry, .writable = member.handle->checkWritable().has_value()});
        }
        return statuses;
    };
    // A name that now stands for another address must not keep the old one's rows.
    if (!replaced.empty())
        m_state.setHosts(statusesExcept(replaced));
    m_state.setHosts(statusesExcept({}));

    for (const FleetMember &member : members) {
        if (std::ranges::find(m_watchers, member.handle, &HostWatcher::host) == m_watchers.end())
            m_watchers.push_back(std::make_unique<HostWatcher>(member.handle, m_state, m_fleet.journal(), m_recorder));
    }
    followCheckpointSettings(members);
}

void Monitor::followCheckpointSettings(const std::vector<FleetMember> &members)
{
    std::set<std::shared_ptr<HostHandle>> wanted;
    for (const FleetMember &member : members) {
        if (member.entry.config.autoCheckpoints)
            wanted.insert(member.handle);
    }
    std::erase_if(m_checkpointers, [&wanted](const auto &running) {
        if (wanted.contains(running.first))
            return false;
        running.second->requestStop();
        return true;
    });
    for (const std::shared_ptr<HostHandle> &host : wanted) {
        if (!m_checkpointers.contains(host))
            m_checkpointers[host] = std::make_shared<AutoCheckpointer>(host, m_state);
    }
}

Result<void> Monitor::followJournal()
{
    Journal &journal = m_fleet.journal();
    const std::int64_t revision = SP_TRY(journal.revision());
    if (revision == m_revision)
        return {};

    const ActivityQuery anything{.limit = maxChangesRead, .withFolded = true, .withHelpers = true};
    const std::vector<ActivityEvent> changes = SP_TRY(journal.changesSince(m_revision.value_or(revision), anything));
    std::set<SessionKey> touched;
    for (const ActivityEvent &event : changes) {
        if (event.kind == ActivityKind::Command)
            touched.insert({event.host, event.sessionId});
        else if (event.summary == restartedSummary && event.actor == Actor::Host && event.sessionId.empty())
            m_state.noteRestart(event.host, event.at);
    }
    // Forgetting a session leaves no event behind, and a flood is not read to its end.
    if (changes.empty() || std::ssize(changes) == anything.limit)
        std::ranges::copy(m_state.keys(), std::inserter(touched, touched.end()));
    for (const SessionKey &key : touched) {
        const std::optional<ActivityEvent> command = SP_TRY(journal.lastCommand(key));
        m_state.setLastCommand(key, command);
    }

    m_revision = revision;
    m_state.journalChanged();
    return {};
}

} // namespace sandpiper
