#pragma once

#include "core/base/call.h"

#include <QTimer>

namespace sandpiper {

/// Runs an action soon after it is requested, but at most once per interval. Throttles that fall due together run in
/// separate iterations of the event loop, so that input and painting come between them.
class Throttle : public QObject
{
    Q_OBJECT

public:
    /// The interval for work that looks at every session, which takes milliseconds on a large fleet.
    static constexpr Milliseconds fleetWide = 250ms;

    Throttle(Milliseconds interval, std::function<void()> action);

    void request();

    /// Runs the action in the next free iteration of the event loop, in response to something that the operator has
    /// just done.
    void hurry();

private:
    Deadline m_earliest;
    QTimer m_timer;
};

} // namespace sandpiper
