#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/widgets.h"

namespace sandpiper {

/// Shows what a new user sees in place of an empty table: what was found here, and the ways to begin.
class Welcome : public QWidget
{
    Q_OBJECT

public:
    Welcome();

    /// Returns whether to show the welcome, which is until there is a session or a saved host.
    [[nodiscard]] static bool isDue(const LiveFleet &live);

    void showHosts(const std::vector<HostStatus> &hosts);

Q_SIGNALS:
    void agentRequested();
    void sandboxRequested();
    void hostRequested();

private:
    QLabel *m_found;
};

} // namespace sandpiper
