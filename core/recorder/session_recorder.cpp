#include "core/recorder/session_recorder.h"

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/gate/session_transcripts.h"
#include "core/gate/session_workspace.h"
#include "core/observer/observation.h"
#include "core/recorder/change_counter.h"
#include "core/store/usage_history.h"

#include <algorithm>

namespace sandpiper {

namespace {

constexpr double busyCpuPercent = 1;
/// An edit that no command made is recorded once the files have been left alone for this long.
constexpr Milliseconds quietTimeAfterEdit = 500ms;
/// However long a command runs, no more work than this goes without a checkpoint.
constexpr Milliseconds maxUnrecordedTime = 2min;

bool isRunningIn(const SessionInfo &info)
{
    return info.state == SessionState::Running;
}

constexpr Milliseconds settlingTime = 3s;

/// Reading a container just as Docker removes it makes the removal fail. Many tools remove one as soon as it has
/// stopped, and one that removes itself often lives only for a moment.
bool mayBeRemovedSoon(const SessionInfo &info)
{
    return info.homeOnHost.empty() && (!isRunningIn(info) || info.traits->removedOnStop)
           && std::max(info.createdAt, info.stateSince) > now() - settlingTime;
}

} // namespace

template <typename Chore>
bool SessionRecorder::Pace::run(Milliseconds minInterval, Chore chore)
{
    const Deadline began = Deadline::clock::now();
    if (!isWanted || began < next)
        return false;
    isWanted = false;
    chore();
    next = Deadline::clock::now() + std::max<Deadline::duration>(minInterval, 4 * (Deadline::clock::now() - began));
    return true;
}

SessionRecorder::SessionRecorder(std::shared_ptr<HostHandle> host, const SessionRow &row)
    : m_host(std::move(host))
    , m_facts{row.info, row.lastCommand}
{
    if (row.info.stateSince > now() - afterglow)
        m_facts.busyUntil = Deadline::clock::now() + afterglow;
    take(row);
}

void SessionRecorder::take(const SessionRow &row)
{
    const std::scoped_lock lock(m_mutex);
    const KeptTerminal *terminal = row.work ? row.work->agentTerminal() : nullptr;
    const std::optional<AgentStatus> agent = terminal ? std::optional(terminal->status) : std::nullopt;
    const bool hasChanged =
        row.info.state != m_facts.info.state || row.lastCommand != m_facts.lastCommand || agent != m_facts.agent;
    // The journal's last command arrives just after the row, however old it is.
    const bool isOldNews =
        row.info.state == m_facts.info.state
        && std::max(row.lastCommand ? row.lastCommand->end() : Timestamp(), agent ? agent->since : Timestamp())
               < now() - afterglow;

    const bool isNewReading = row.usage && row.usage->measuredAt != std::exchange(m_measuredAt, row.usage->measuredAt);
    const bool usesCpu =
        isNewReading && !std::exchange(m_ownWorkShowsAsUsage, false) && row.usage->cpuPercent >= busyCpuPercent;
    if ((hasChanged && !isOldNews) || usesCpu)
        m_facts.busyUntil = Deadline::clock::now() + afterglow;
    if (hasChanged)
        m_nextStep = {};
    if (std::exchange(m_takenState, row.info.state) != row.info.state)
        m_heldUntil = mayBeRemovedSoon(row.info) ? Deadline::clock::now() + settlingTime : Deadline();
    m_facts.hasChanged |= hasChanged;
    m_facts.info = row.info;
    m_facts.lastCommand = row.lastCommand;
    m_facts.agent = agent;
    m_facts.keepsTerminal = row.work && std::ranges::any_of(row.work->terminals, &KeptTerminal::isRunning);
}

bool SessionRecorder::isBusy() const
{
    const std::scoped_lock lock(m_mutex);
    return isRunningIn(m_facts.info) && Deadline::clock::now() < m_facts.busyUntil;
}

std::optional<Milliseconds> SessionRecorder::pollInterval() const
{
    const bool isInUse = isBusy();
    const std::scoped_lock lock(m_mutex);
    if (m_facts.hasChanged || m_hasWrites || (isInUse && m_host->isThisComputer()))
        return 50ms;
    if (m_isStepping || m_hasChoresLeft || m_workspace || isInUse)
        return 500ms;
    return std::nullopt;
}

bool SessionRecorder::claimStep()
{
    const bool isInUse = isBusy();
    const std::scoped_lock lock(m_mutex);
    if (m_isStepping || Deadline::clock::now() < m_heldUntil)
        return false;
    const Timestamp looked = now();
    const bool hasNews = m_workspace && m_workspace->hasNews();
    if (!hasNews)
        m_facts.quietUntil = looked;
    if (!isInUse && !hasNews && !m_hasWrites && !m_hasChoresLeft && !m_facts.hasChanged) {
        // An agent that waits for its user may go on at any moment.
        if (!m_facts.keepsTerminal || !isRunningIn(m_facts.info))
            m_workspace.reset();
        return false;
    }
    m_isStepping = hasNews || Deadline::clock::now() >= m_nextStep;
    return m_isStepping;
}

void SessionRecorder::step(bool hostAllowsCopies, const Call &call)
{
    std::unique_lock lock(m_mutex);
    const Facts facts = m_facts;
    m_facts.hasChanged = false;
    m_facts.quietUntil = now();
    if (!m_workspace)
        m_workspace = std::make_shared<WorkspaceRecorder>();
    const std::shared_ptr<WorkspaceRecorder> workspace = m_workspace;
    lock.unlock();

    const SessionInfo &info = facts.info;
    const std::shared_ptr<SessionHandle> session = m_host->open(info).value_or(nullptr);
    const bool isHere = m_host->isThisComputer();
    const bool isInUse = Deadline::clock::now() < facts.busyUntil;
    const bool isAtWork = isInUse && isRunningIn(info);
    // What happened while no recorder ran is caught up with, but only on this computer is that cheap for every session.
    const bool hasNews = m_isFirstStep ? isHere || isInUse : facts.hasChanged;
    bool hasLookedInside = false;

    if (session && suitsAutoCheckpoints(*session)) {
        if (isAtWork || workspace->isWatching())
            workspace->follow(*session, facts.quietUntil, call);
        const Due due = comparisonDue(facts, *workspace, *session, hostAllowsCopies);
        m_comparing.isWanted |=
            due == Due::Now || (due == Due::Sometime && Deadline::clock::now() > m_comparing.next + 30s);
        const bool isCheap = workspace->isWatching();
        const bool hasCompared = m_comparing.run(isHere ? 0ms : 10s, [&] {
            const Timestamp since = facts.lastCommand && facts.lastCommand->end() > now() - afterglow
                                        ? facts.lastCommand->at
                                        : now() - afterglow;
            noteFailure(info,
                        workspace->compare(session, WorkspaceRecorder::copiesContentsOf(*session, hostAllowsCopies),
                                           since, call));
        });
        hasLookedInside |= hasCompared && !isCheap && info.homeOnHost.empty();
        m_measuring.isWanted |= hasCompared;
        m_counting.isWanted |= hasCompared;
        m_counting.run(3s, [&] {
            if (const Result<ChangeCount> count = countChanges(session, call.within(2min)))
                ignoreFailure(FigureLog(m_host->journal()).noteChanges(info, *count));
        });
        if (facts.hasChanged && workspace->isWatching() && !workspace->writes())
            ignoreFailure(FileChanges(m_host->journal()).noteUnchanged(info.key(), facts.quietUntil));
    }

    m_reading.isWanted |= hasNews || isAtWork;
    m_sampling.isWanted |= info.abilities.has(Ability::Processes) && (hasNews || isAtWork) && needsSampling(facts);
    m_measuring.isWanted |= hasNews;
    // A session that has stopped may soon be removed.
    if (facts.hasChanged && !isRunningIn(info))
        m_reading.next = m_sampling.next = {};
    // Measuring a container's disk can make its removal fail, which tends to come soon after a start or a stop.
    if (std::exchange(m_steppedState, info.state) != info.state)
        m_measuring.next = Deadline::clock::now() + 10s;
    if (session) {
        m_reading.run(!info.homeOnHost.empty() ? 1s
                      : isHere                 ? 10s
                                               : 30s,
                      [&] { ignoreFailure(recordTranscripts(*session, call.within(2min))); });
        m_sampling.run(isHere ? 1s : 10s, [&] { ignoreFailure(m_sampler.look(*session, call.within(30s))); });
        m_measuring.run(1min, [&] { measureDisk(*session, *workspace, call); });
    }
    m_isFirstStep = false;

    lock.lock();
    m_hasWrites = workspace->writes().has_value();
    if (m_hasWrites)
        m_facts.busyUntil = Deadline::clock::now() + afterglow;
    m_hasChoresLeft = session
                      && (m_comparing.isWanted || m_reading.isWanted || m_sampling.isWanted || m_measuring.isWanted
                          || (m_counting.isWanted && suitsAutoCheckpoints(*session)));
    m_ownWorkShowsAsUsage |= hasLookedInside;
    if (!m_facts.hasChanged)
        m_nextStep = Deadline::clock::now() + (m_hasWrites ? 50ms : 500ms);
    m_isStepping = false;
}

/// An observed session needs it only for a command that someone else starts through the engine.
bool SessionRecorder::needsSampling(const Facts &facts)
{
    const std::optional<ActivityEvent> &last = facts.lastCommand;
    m_hasOthersCommands |= last && last->source == ActivitySource::Host && last->actor == Actor::Agent
                           && !last->key.starts_with(observer::keyOfJob({}));
    return facts.info.observerFolder.empty() || m_hasOthersCommands;
}

SessionRecorder::Due SessionRecorder::comparisonDue(const Facts &facts, const WorkspaceRecorder &workspace,
                                                    const SessionHandle &session, bool hostAllowsCopies) const
{
    const SessionInfo &info = facts.info;
    const FileChanges log(m_host->journal());
    const bool isInUse = Deadline::clock::now() < facts.busyUntil;
    if (!workspace.isWatching()) {
        const std::optional<Timestamp> comparedAt =
            log.progress(info.key()).value_or(FileChanges::Progress()).comparedAt;
        const std::optional<ActivityEvent> &last = facts.lastCommand;
        const bool hasEnded = last && last->phase != Phase::Running && last->end() > comparedAt
                              && (comparedAt || isInUse || m_host->isThisComputer());
        const bool isNew = !comparedAt && isRunningIn(info) && m_host->isThisComputer()
                           && m_host->checkpointsOf(info.id).list().value_or(std::vector<Checkpoint>()).empty();
        // Without a first checkpoint, the first command would have nothing to be compared with.
        const bool needsStart = isNew && WorkspaceRecorder::copiesContentsOf(session, hostAllowsCopies);
        // Whoever is making this sandbox is about to take that checkpoint.
        if (isNew && !needsStart && !last)
            return Due::No;
        if (hasEnded || needsStart || workspace.hasStartedWatching()
            || (comparedAt && !isRunningIn(info) && info.stateSince > comparedAt))
            return m_lastFailure.empty() ? Due::Now : Due::Sometime;
        return isInUse && isRunningIn(info) ? Due::Sometime : Due::No;
    }

    const std::optional<ChangeWatcher::Span> &writes = workspace.writes();
    if (!writes)
        return Due::No;
    const Timestamp moment = now();
    observer::flush(info);
    const std::vector<ActivityEvent> work =
        log.workBetween(info.key(), writes->from, moment).value_or(std::vector<ActivityEvent>());
    const auto hasEnded = [](const ActivityEvent &event) { return event.phase != Phase::Running; };
    const bool isTurnOver =
        facts.agent && facts.agent->state != AgentState::Working && facts.agent->since > writes->from;
    const bool isDue = std::ranges::any_of(work, hasEnded) || isTurnOver || !isRunningIn(info)
                       || moment - writes->from > maxUnrecordedTime
                       || (work.empty() && moment - writes->to > quietTimeAfterEdit);
    return isDue ? Due::Now : Due::No;
}

void SessionRecorder::measureDisk(SessionHandle &session, const WorkspaceRecorder &workspace, const Call &call) const
{
    const Result<std::uint64_t> measured = session.diskUsed(call);
    const UsageReading reading{.session = session.info(),
                               .diskBytes = measured ? std::optional(*measured) : workspace.bytes()};
    if (reading.diskBytes)
        ignoreFailure(UsageHistory(m_host->journal()).record({&reading, 1}));
}

void SessionRecorder::noteFailure(const SessionInfo &info, const Result<void> &outcome)
{
    const std::string problem = outcome ? "" : outcome.error().message;
    const bool isNew = std::exchange(m_lastFailure, problem) != problem;
    // A session that goes away meanwhile has no files left to record.
    if (outcome || !isNew || !concernsOneFile(outcome.error()) || failedWith(outcome, ErrorKind::NotFound))
        return;
    log::warning("The changes in " + info.address() + " are not being recorded: " + outcome.error().text());
    ActivityEvent gap =
        activityOf(info, ActivityKind::Gap, Actor::Host, "Changes to its files are not being recorded. " + problem);
    gap.key = "uncompared:" + fingerprint(info.id + problem);
    m_host->record(gap);
}

} // namespace sandpiper
