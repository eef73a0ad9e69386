#pragma once

#include "views/shell/sidebar.h"
#include "views/workspace/session_page.h"

namespace sandpiper {

/// Returns the pages, the hosts with their health, and the sessions that are open.
[[nodiscard]] std::vector<SidebarItem> sidebarItemsFor(const LiveFleet &live, const std::vector<SessionPage *> &open,
                                                       bool countsAllContainers);

} // namespace sandpiper
