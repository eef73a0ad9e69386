#pragma once

#include "views/common/fleet/live_fleet.h"

class QMenu;

namespace sandpiper {

/// A dialog for looking after one host.
struct HostTool
{
    QString title;
    QString titleWithHost;
    std::function<void()> open;
};

/// Returns the tools that apply to this host.
[[nodiscard]] std::vector<HostTool> toolsFor(LiveFleet &live, const std::string &host, QWidget *parent);

void addToolsTo(QMenu &menu, LiveFleet &live, const std::string &host, QWidget *parent);

} // namespace sandpiper
