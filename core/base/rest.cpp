#include "core/base/rest.h"

#include <utility>

namespace sandpiper {

bool Rest::take(Milliseconds longest, const std::stop_token &stop)
{
    std::unique_lock lock(m_mutex);
    m_ended.wait_for(lock, stop, longest, [this] { return std::exchange(m_isCutShort, false); });
    return !stop.stop_requested();
}

void Rest::cutShort()
{
    const std::scoped_lock lock(m_mutex);
    m_isCutShort = true;
    m_ended.notify_all();
}

} // namespace sandpiper
