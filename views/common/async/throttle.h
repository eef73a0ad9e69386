#pragma once

#include "core/base/call.h"

#include <QTimer>

namespace sandpiper {

/// Does something soon after it is asked to, but no more often than once an interval however often it is asked.
/// Those that fall due together take a turn of the event loop each, so that input and painting come between them.
class Throttle : public QObject
{
    Q_OBJECT

public:
    /// For what looks at every session, which takes milliseconds on a large fleet.
    static constexpr Milliseconds fleetWide = 250ms;

    Throttle(Milliseconds interval, std::function<void()> action);

    void request();

    /// At the next free turn of the event loop, for what the operator has just done.
    void hurry();

private:
    Deadline m_earliest;
    QTimer m_timer;
};

} // namespace sandpiper
