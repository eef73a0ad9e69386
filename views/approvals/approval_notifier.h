#pragma once

#include "views/common/desktop_notice.h"
#include "views/common/fleet/live_fleet.h"

namespace sandpiper {

/// Keeps one desktop notification up for as long as any call waits, and renews it for each new one. It offers no
/// answer: a notification cannot show the whole of what is asked.
class ApprovalNotifier : public DesktopNotice
{
    Q_OBJECT

public:
    ApprovalNotifier(LiveFleet &live, QObject *parent);

Q_SIGNALS:
    void arrived();

private:
    void follow();

    LiveFleet &m_live;
    std::set<std::string> m_previous;
};

} // namespace sandpiper
