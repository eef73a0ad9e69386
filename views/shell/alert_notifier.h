#pragma once

#include "views/common/desktop_notice.h"
#include "views/common/fleet/live_fleet.h"

namespace sandpiper {

/// Notifies the desktop of new alerts. Those that come together share one notification.
class AlertNotifier : public DesktopNotice
{
    Q_OBJECT

public:
    AlertNotifier(LiveFleet &live, QObject *parent);

    /// Returns the subject of the first alert in the notification.
    [[nodiscard]] const SessionKey &subject() const { return m_subject; }

private:
    void announce(const std::vector<Alert> &news);

    SessionKey m_subject;
};

} // namespace sandpiper
