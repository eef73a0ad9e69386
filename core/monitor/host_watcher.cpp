#include "core/monitor/host_watcher.h"

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/gate/session_handle.h"
#include "core/store/session_figures.h"

namespace sandpiper {
namespace {

constexpr Milliseconds firstRetry = 250ms;
constexpr Milliseconds slowestRetry = 5s;

} // namespace

HostWatcher::HostWatcher(std::shared_ptr<HostHandle> host, FleetState &state, Journal &journal, EventRecorder &recorder)
    : m_host(std::move(host))
    , m_state(state)
    , m_journal(journal)
    , m_recorder(recorder)
    , m_sampler(std::make_shared<HostSampler>(m_host, state, m_stop.get_token()))
    , m_watcherId(randomHex(16))
    , m_watching([this] { keepWatching(); })

{}

HostWatcher::~HostWatcher()
{
    requestStop();
}

void HostWatcher::keepWatching()
{
    const std::stop_token stop = m_stop.get_token();
    for (Milliseconds retry = firstRetry; true; retry = std::min(2 * retry, slowestRetry)) {
        const Deadline began = Deadline::clock::now();
        const Result<void> ended = m_host->watch(*this, {.stop = stop});
        const Error problem = ended ? Error{.message = "The host stopped reporting."} : ended.error();

        const bool wasLive = std::exchange(m_live, false);
        // A connection that broke was good until just now; one that went silent, only until its last sign of life.
        if (wasLive && problem.kind != ErrorKind::TimedOut)
            m_lastSeen = now();
        if (wasLive)
            ignoreFailure(m_journal.noteNotWatching(m_host->name(), m_watcherId, *m_lastSeen));
        if (stop.stop_requested())
            return;

        if (wasLive || retry == firstRetry)
            log::warning(m_host->name() + " is offline: " + problem.text());
        if (wasLive && Deadline::clock::now() - began > slowestRetry)
            retry = firstRetry;
        m_state.setApprovals(m_host->name(), {});
        m_state.setOffline(m_host->name(), problem, m_lastSeen);
        if (!m_host->sleepBeforeRetry(retry, stop))
            return;
    }
}

void HostWatcher::listed(std::vector<SessionInfo> sessions)
{
    std::vector<SessionKey> keys;
    keys.reserve(sessions.size());
    for (const SessionInfo &session : sessions)
        keys.push_back(session.key());
    ignoreFailure(m_journal.noteSessions(sessions));
    m_state.setSessions(m_host->name(), std::move(sessions));
    log::info(m_host->name() + " is live with " + counted(keys.size(), "session"));

    const Journal::Coverage before = m_journal.coverage(m_host->name()).value_or(Journal::Coverage());
    m_live = true;
    m_notedAt = {};
    noteAlive();
    for (const SessionKey &key : keys)
        readRecordOf(key);

    // The catch-up may take a second, and new events would wait for it on this thread.
    m_sampler->noteMissed(before);
}

void HostWatcher::changed(SessionInfo session)
{
    const SessionKey key = session.key();
    if (m_noted.insert(session.id).second)
        ignoreFailure(m_journal.noteSessions({&session, 1}));
    m_state.putSession(std::move(session));
    readRecordOf(key);
}

void HostWatcher::readRecordOf(const SessionKey &key)
{
    m_state.setLastCommand(key, m_journal.lastCommand(key).value_or(std::nullopt));
    if (const Result<SessionFigures> figures = FigureLog(m_journal).of(key); figures && *figures != SessionFigures())
        m_state.setFigures({{key, *figures}});
}

void HostWatcher::removed(const std::string &id)
{
    m_state.removeSession({m_host->name(), id});
    m_noted.erase(id);
}

void HostWatcher::happened(const ActivityEvent &event)
{
    m_lastSeen = now();
    if (event.outOfMemory)
        m_state.noteOutOfMemory(event);
    m_recorder.add(m_host->fitToRecord(event), m_stop.get_token());
}

void HostWatcher::capacityIs(const Capacity &capacity)
{
    m_state.setCapacity(m_host->name(), capacity);
}

void HostWatcher::awaiting(const std::vector<Approval> &approvals)
{
    m_state.setApprovals(m_host->name(), approvals);
}

void HostWatcher::alive()
{
    noteAlive();
    // The window asks this host too. Asking it now and then all the same leaves no gap when the window closes.
    const Deadline until = Deadline::clock::now() + 3 * heartbeat;
    while (m_host->isPolled() && m_state.leavesWorkToWindow() && Deadline::clock::now() < until
           && sleepFor(500ms, m_stop.get_token()))
        continue;
}

void HostWatcher::noteAlive()
{
    m_state.setNote(m_host->name(), m_host->note());
    m_lastSeen = now();
    if (std::chrono::abs(*m_lastSeen - m_notedAt) >= heartbeat - 1s) {
        m_notedAt = *m_lastSeen;
        ignoreFailure(m_journal.noteWatching(m_host->name(), m_watcherId, m_notedAt));
    }
}

} // namespace sandpiper
