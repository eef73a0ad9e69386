#include "core/monitor/host_sampler.h"

#include "core/base/log.h"
#include "core/gate/host_policy.h"
#include "core/gate/session_handle.h"

#include <algorithm>
#include <utility>

namespace sandpiper {
namespace {

/// The monitor comes round twice a second, and more often while events pour in.
constexpr Milliseconds minRoundInterval = 400ms;
constexpr Milliseconds minCatchUpBackoff = 500ms;
constexpr Milliseconds maxCatchUpBackoff = 5min;
constexpr Milliseconds driftInterval = 4s;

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
    if (m_host->hasPolicy() && Deadline::clock::now() >= m_nextDriftCheck.load()) {
        m_nextDriftCheck = Deadline::clock::now() + driftInterval;
        post(pool, std::bind_front(&HostSampler::checkDrift, this));
    }
    startMeasuringDisk(pool);
    for (SessionInfo &due : m_state.dueForMeasuring(m_host->name())) {
        post(pool, [this, session = std::move(due)](const Call &call) {
            const Result<Usage> usage = m_host->measure(session, call);
            // The host's name may stand for another address by now.
            if (call.check())
                m_state.setUsage(session.key(), usage);
        });
    }
}

void HostSampler::checkDrift(const Call &call)
{
    if (!m_state.isLive(m_host->name()))
        return;
    // What the watch has read costs no request, and only a difference from the last time needs a fresh look.
    const HostPolicy policy = m_host->policy();
    const Result<PolicyDrift> recent = policy.recentDrift(call.within(10s));
    if (!recent || recent->text() == m_drift)
        return;
    // A colleague's report of a change comes a moment after the change, so a new difference gets one more round.
    if (const bool isNew = std::exchange(m_suspectedDrift, recent->text()) != recent->text();
        isNew && m_drift && !recent->isEmpty())
        return;
    const Result<PolicyDrift> drift = recent->isEmpty() && !m_drift ? recent : policy.drift(call.within(10s));
    if (!drift || !call.check())
        return;
    m_drift = drift->text();
    m_state.setDrift(m_host->name(), drift->text());
}

/// This may take minutes, so it holds up no round. A host has one at a time, and rests for longer than each took.
void HostSampler::startMeasuringDisk(Workers &pool)
{
    if (Deadline::clock::now() < m_nextDisk.load())
        return;
    m_nextDisk = Deadline::clock::now() + 2s;
    std::optional<SessionInfo> due = m_state.dueForDisk(m_host->name());
    if (!due)
        return;

    m_nextDisk = Deadline::max();
    pool.post("(disks)", [self = shared_from_this(), info = std::move(*due)] {
        const Deadline began = Deadline::clock::now();
        const Call call = Call{self->m_stop}.within(2min);
        const auto measure = [&call](const std::shared_ptr<SessionHandle> &session) { return session->diskUsed(call); };
        const Result<std::uint64_t> bytes =
            call.check().and_then([&] { return self->m_host->open(info); }).and_then(measure);
        if (!self->m_stop.stop_requested())
            self->m_state.setDisk(info.key(), bytes);
        self->m_nextDisk = Deadline::clock::now() + 4 * (Deadline::clock::now() - began);
    });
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
    hurryDrift();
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
