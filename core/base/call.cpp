#include "core/base/call.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

namespace sandpiper {

Call Call::within(Milliseconds limit) const
{
    return {stop, std::min(deadline, Deadline::clock::now() + limit), progress};
}

Result<void> Call::check() const
{
    if (stop.stop_requested())
        return fail(ErrorKind::Cancelled, "Cancelled.");
    if (Deadline::clock::now() >= deadline)
        return fail(ErrorKind::TimedOut, "No answer came in time.");
    return {};
}

int Call::pollTimeout() const
{
    const Deadline::duration left = deadline - Deadline::clock::now();
    const Deadline::duration bounded = std::clamp<Deadline::duration>(left, 0ms, 1min);
    return static_cast<int>(std::chrono::ceil<Milliseconds>(bounded).count());
}

void Call::report(std::uint64_t bytes) const
{
    if (progress)
        progress(bytes);
}

bool sleepFor(Milliseconds duration, const std::stop_token &stop)
{
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
    return !stop.stop_requested();
}

Result<std::unique_lock<std::timed_mutex>> lockWithin(std::timed_mutex &mutex, const Call &call)
{
    std::unique_lock lock(mutex, std::defer_lock);
    while (!lock.try_lock_for(50ms))
        SP_TRY(call.check());
    return lock;
}

JointStop::JointStop(std::initializer_list<std::stop_token> others)
{
    for (const std::stop_token &other : others)
        m_links.emplace_back(other, [source = m_source]() mutable { source.request_stop(); });
}

} // namespace sandpiper
