#pragma once

#include "views/common/fleet/layout_memory.h"
#include "views/workspace/session_page.h"

namespace sandpiper {

/// Remembers which sessions' pages are open, and gives them back in the next run as their hosts answer.
class PageMemory
{
public:
    PageMemory(const LiveFleet &live, LayoutMemory &memory);

    /// Returns the remembered pages that can be opened now, each only once.
    [[nodiscard]] std::vector<OpenPage> takeDue();

    /// Saves the open pages, and those whose hosts have not answered yet.
    void remember(const std::vector<SessionPage *> &open, const QWidget *shown);

private:
    const LiveFleet &m_live;
    LayoutMemory &m_memory;
    std::vector<OpenPage> m_awaited;
};

} // namespace sandpiper
