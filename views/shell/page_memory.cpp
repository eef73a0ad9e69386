#include "views/shell/page_memory.h"

namespace sandpiper {

PageMemory::PageMemory(const LiveFleet &live, LayoutMemory &memory)
    : m_live(live)
    , m_memory(memory)
    , m_awaited(memory.settings().openPages)
{}

std::vector<OpenPage> PageMemory::takeDue()
{
    std::vector<OpenPage> due;
    std::erase_if(m_awaited, [&](OpenPage page) {
        const SessionRow *row = m_live.row(page.key);
        const HostStatus *host = m_live.host(page.key.host);
        if (!row)
            return host ? host->health == HostHealth::Live : !m_live.hosts().empty();
        // Showing that tab with no terminal to join would start a shell, and looking must change nothing.
        const bool hasTerminal = row->work && !row->work->terminals.empty();
        if (page.tab < 0 || page.tab > SessionPage::Logs || (page.tab == SessionPage::Terminal && !hasTerminal))
            page.tab = SessionPage::Overview;
        due.push_back(page);
        return true;
    });
    return due;
}

void PageMemory::remember(const std::vector<SessionPage *> &open, const QWidget *shown)
{
    std::vector<OpenPage> pages;
    for (const SessionPage *page : open) {
        if (m_live.row(page->key()))
            pages.push_back({page->key(), page->currentTab(), page == shown});
    }
    pages.insert(pages.end(), m_awaited.begin(), m_awaited.end());
    if (pages != m_memory.settings().openPages)
        m_memory.edit().openPages = std::move(pages);
}

} // namespace sandpiper
