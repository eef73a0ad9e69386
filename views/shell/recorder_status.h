#pragma once

#include "views/common/fleet/live_fleet.h"

#include <QLabel>

namespace sandpiper {

/// Starts the recorder unless it is turned off, and says in the status line whether it is running.
class RecorderStatusLabel : public QLabel
{
    Q_OBJECT

public:
    explicit RecorderStatusLabel(LiveFleet &live);

Q_SIGNALS:
    void failed(const QString &why);

private:
    void start();
    void showStatus();

    LiveFleet &m_live;
    Job m_starting;
};

} // namespace sandpiper
