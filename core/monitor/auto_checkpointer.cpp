#include "core/monitor/auto_checkpointer.h"

#include "core/base/log.h"
#include "core/gate/session_workspace.h"

namespace sandpiper {
namespace {

constexpr Milliseconds minCheckpointRoundInterval = 250ms;

// A new sandbox's work directory may take a moment to appear; one that is too large never will do.
constexpr Milliseconds minCheckpointBackoff = 1s;
constexpr Milliseconds maxCheckpointBackoff = 1h;

} // namespace

AutoCheckpointer::AutoCheckpointer(std::shared_ptr<HostHandle> host, FleetState &state)
    : m_host(std::move(host))
    , m_state(state)
{}

void AutoCheckpointer::startRound(Workers &pool)
{
    if (Deadline::clock::now() < m_nextRound || m_isRunning.exchange(true))
        return;
    m_nextRound = Deadline::clock::now() + minCheckpointRoundInterval;
    pool.post(m_host->name(), [self = shared_from_this(), &pool] { self->postDueSessions(pool); });
}

/// Each session is a task of its own, so that other hosts get the pool's threads in between.
void AutoCheckpointer::postDueSessions(Workers &pool)
{
    const std::vector<SessionInfo> sessions = m_state.sessionsInReach(m_host->name());
    std::map<std::string, Deadline> dueAt;
    for (const SessionInfo &info : sessions)
        dueAt[info.id] = m_dueAt[info.id];
    m_dueAt = std::move(dueAt);
    std::erase_if(m_backoffs, [this](const auto &backoff) { return !m_dueAt.contains(backoff.first); });

    for (const SessionInfo &info : sessions) {
        if (m_dueAt[info.id] <= Deadline::clock::now())
            pool.post(m_host->name(), [self = shared_from_this(), info] {
                self->checkpoint(info, {.stop = self->m_stop.get_token()});
            });
    }
    pool.post(m_host->name(), [self = shared_from_this()] { self->m_isRunning = false; });
}

void AutoCheckpointer::checkpoint(const SessionInfo &info, const Call &call)
{
    if (!call.check())
        return;
    // Where only live files can ever be had, turning this on is the choice to read them.
    const FileView view = info.traits->hasOnlyLiveFiles ? FileView::Live : FileView::Passive;
    const Result<std::shared_ptr<SessionHandle>> session = m_host->open(info, view);
    if (!session || !suitsAutoCheckpoints(**session))
        return;
    const Result<Checkpoint> taken =
        workspaceOf(*session).takeCheckpoint(CheckpointTrigger::FirstSeen, {}, Depth::Quick, call);
    if (taken)
        log::info("Took a first checkpoint of " + info.address());
    if (taken || failedWith(taken, ErrorKind::Exists) || failedWith(taken, ErrorKind::Cancelled)) {
        m_dueAt[info.id] = Deadline::max();
        return;
    }
    Milliseconds &backoff = m_backoffs[info.id];
    backoff = std::clamp(4 * backoff, minCheckpointBackoff, maxCheckpointBackoff);
    m_dueAt[info.id] = Deadline::clock::now() + backoff;
    log::warning("No first checkpoint of " + info.address() + ": " + taken.error().text());
}

} // namespace sandpiper
