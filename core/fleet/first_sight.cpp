#include "core/fleet/first_sight.h"

#include "core/base/log.h"
#include "core/fleet/review.h"

namespace sandpiper {
namespace {

constexpr Milliseconds sightInterval = 250ms;

// A new sandbox's work directory may take a moment to appear; one that is too large never will do.
constexpr Milliseconds firstSightPause = 1s;
constexpr Milliseconds longestSightPause = 1h;

} // namespace

FirstSight::FirstSight(std::shared_ptr<HostHandle> host, Board &board)
    : m_host(std::move(host))
    , m_board(board)
    , m_thread([this](const std::stop_token &stop) { run(stop); })
{}

void FirstSight::run(const std::stop_token &stop)
{
    while (sleepFor(sightInterval, stop)) {
        const std::vector<SessionInfo> sessions = m_board.sessionsInReach(m_host->name());
        std::map<std::string, Deadline> dueAt;
        for (const SessionInfo &info : sessions)
            dueAt[info.id] = m_dueAt[info.id];
        m_dueAt = std::move(dueAt);
        std::erase_if(m_pauses, [this](const auto &pause) { return !m_dueAt.contains(pause.first); });

        for (const SessionInfo &info : sessions) {
            if (m_dueAt[info.id] <= Deadline::clock::now() && !stop.stop_requested())
                lookAt(info, {.stop = stop});
        }
    }
}

void FirstSight::lookAt(const SessionInfo &info, const Call &call)
{
    // Where only live files can ever be had, turning this on is the choice to read them.
    const FileView view = info.lease && !info.isPooled() ? FileView::Live : FileView::Undisturbing;
    const Result<std::shared_ptr<SessionHandle>> session = m_host->open(info, view);
    if (!session || !suitsCheckpointsUnasked(**session))
        return;
    const Result<Checkpoint> taken = workspaceOf(*session).takeCheckpoint(Occasion::FirstSight, {}, Depth::Quick, call);
    if (taken)
        log::info("Took a first checkpoint of " + info.address());
    if (taken || failedWith(taken, ErrorKind::Exists) || failedWith(taken, ErrorKind::Cancelled)) {
        m_dueAt[info.id] = Deadline::max();
        return;
    }
    Milliseconds &pause = m_pauses[info.id];
    pause = std::clamp(4 * pause, firstSightPause, longestSightPause);
    m_dueAt[info.id] = Deadline::clock::now() + pause;
    log::warning("No first checkpoint of " + info.address() + ": " + taken.error().text());
}

} // namespace sandpiper
