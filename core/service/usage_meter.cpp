#include "core/service/usage_meter.h"

namespace sandpiper::service {

UsageMeter::UsageMeter(HostHandle &host)
    : m_host(host)
{}

std::vector<SessionInfo> UsageMeter::sample(std::vector<SessionInfo> sandboxes, Milliseconds freshness,
                                            const Call &call)
{
    std::unique_lock lock(m_mutex);
    const Deadline moment = Deadline::clock::now();
    std::erase_if(m_latest, [moment](const auto &kept) { return moment - kept.second.measuredAt > 30s; });
    std::erase_if(sandboxes, [&](const SessionInfo &one) {
        return m_latest.contains(one.id) && moment - m_latest[one.id].measuredAt < freshness;
    });
    lock.unlock();
    const std::vector<Result<Usage>> usages = m_host.measure(sandboxes, call);

    lock.lock();
    std::vector<SessionInfo> unrated;
    for (size_t place = 0; place < sandboxes.size(); ++place) {
        if (!usages[place])
            continue;
        Usage &latest = m_latest[sandboxes[place].id];
        latest = withCpuRate(*usages[place], latest);
        if (!latest.cpuPercent)
            unrated.push_back(sandboxes[place]);
    }
    return unrated;
}

std::map<std::string, Usage> UsageMeter::measure(const std::vector<SessionView> &sessions, const Call &call)
{
    std::vector<SessionInfo> sandboxes;
    for (const SessionView &session : sessions) {
        if (session.sandbox)
            sandboxes.push_back(*session.sandbox);
    }
    // A rate takes two samples.
    if (const std::vector<SessionInfo> unrated = sample(sandboxes, 4s, call);
        !unrated.empty() && sleepFor(300ms, call.stop))
        sample(unrated, 0ms, call);

    const std::scoped_lock lock(m_mutex);
    std::map<std::string, Usage> found;
    for (const SessionView &session : sessions) {
        if (session.sandbox && m_latest.contains(session.sandbox->id))
            found[session.record.id] = m_latest[session.sandbox->id];
    }
    return found;
}

} // namespace sandpiper::service
