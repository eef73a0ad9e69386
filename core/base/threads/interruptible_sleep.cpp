#include "core/base/threads/interruptible_sleep.h"

#include <utility>

namespace sandpiper {

bool InterruptibleSleep::sleep(Milliseconds maxDuration, const std::stop_token &stop)
{
    std::unique_lock lock(m_mutex);
    m_ended.wait_for(lock, stop, maxDuration, [this] { return std::exchange(m_isInterrupted, false); });
    return !stop.stop_requested();
}

void InterruptibleSleep::interrupt()
{
    const std::scoped_lock lock(m_mutex);
    m_isInterrupted = true;
    m_ended.notify_all();
}

} // namespace sandpiper
