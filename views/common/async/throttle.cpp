#include "views/common/async/throttle.h"

#include <QCoreApplication>

namespace sandpiper {
namespace {

/// Returns whether this turn of the event loop is still free. If so, it is taken.
bool takeTurn()
{
    static bool isTaken = false;
    if (std::exchange(isTaken, true))
        return false;
    QMetaObject::invokeMethod(qApp, [] { isTaken = false; }, Qt::QueuedConnection);
    return true;
}

} // namespace

Throttle::Throttle(Milliseconds interval, std::function<void()> action)
{
    m_timer.setSingleShot(true);
    m_timer.callOnTimeout(this, [this, interval, action = std::move(action)] {
        if (!takeTurn()) {
            hurry();
            return;
        }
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
