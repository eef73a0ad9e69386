#include "views/common/throttle.h"

namespace sandpiper {

Throttle::Throttle(Milliseconds interval, std::function<void()> action)
{
    m_timer.setSingleShot(true);
    m_timer.callOnTimeout(this, [this, interval, action = std::move(action)] {
        m_earliest = Deadline::clock::now() + interval;
        action();
    });
}

void Throttle::request()
{
    if (!m_timer.isActive())
        m_timer.start(std::max(std::chrono::ceil<Milliseconds>(m_earliest - Deadline::clock::now()), 0ms));
}

void Throttle::hurry()
{
    m_timer.start(0ms);
}

} // namespace sandpiper
