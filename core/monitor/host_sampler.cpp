#include "core/monitor/host_sampler.h"

#include "core/base/log.h"

#include <algorithm>
#include <utility>

namespace sandpiper {
namespace {

/// The monitor comes round twice a second, and more often while events pour in.
constexpr Milliseconds minRoundInterval = 400ms;
constexpr Milliseconds minCatchUpBackoff = 500ms;
constexpr Milliseconds maxCatchUpBackoff = 5min;

} // namespace

HostSampler::HostSampler(std::shared_ptr<HostHandle> host, FleetState &state, std::stop_token stop)
    : m_host(std::move(host))
    , m_state(state)
    , m_stop(std::move(stop))
{}

void HostSampler::startRound(Workers &pool)
{
    if (m_unfinishedTasks > 0 || Deadline::clock::now() < m_nextRound)
        return;
    m_nextRound = Deadline::clock::now() + minRoundInterval;
    if (const std::optional<Journal::Coverage> missed = takeDueCatchUp())
        post(pool, [this, missed](const Call &call) { catchUp(*missed, call); });
    for (SessionInfo &due : m_state.dueForMeasuring(m_host->name())) {
        post(pool, [this, session = std::move(due)](const Call &call) {
            const Result<Usage> usage = m_host->measure(session, call);
            // The host's name may stand for another address by now.
            if (call.check())
                m_state.setUsage(session.key(), usage);
        });
    }
}

void HostSampler::post(Workers &pool, std::function<void(const Call &)> task)
{
    ++m_unfinishedTasks;
    pool.post(m_host->name(), [self = shared_from_this(), task = std::move(task)] {
        if (!self->m_stop.stop_requested())
            task({.stop = self->m_stop});
        --self->m_unfinishedTasks;
    });
}

void HostSampler::noteMissed(const Journal::Coverage &coverage)
{
    const std::scoped_lock lock(m_mutex);
    if (!m_missed)
        m_missed = coverage;
}

std::optional<Journal::Coverage> HostSampler::takeDueCatchUp()
{
    const std::scoped_lock lock(m_mutex);
    return Deadline::clock::now() < m_nextCatchUp ? std::nullopt : std::exchange(m_missed, std::nullopt);
}

void HostSampler::catchUp(const Journal::Coverage &missed, const Call &call)
{
    const Result<void> caught = m_host->catchUp(missed.watchedUntil, call);
    if (!caught)
        log::warning("Could not read the past events of " + m_host->name() + ": " + caught.error().text());

    const std::scoped_lock lock(m_mutex);
    m_catchUpBackoff = caught ? 0ms : std::clamp(2 * m_catchUpBackoff, minCatchUpBackoff, maxCatchUpBackoff);
    m_nextCatchUp = Deadline::clock::now() + m_catchUpBackoff;
    if (!caught)
        m_missed = missed;
}

} // namespace sandpiper
