#include "views/terminal/terminal_search.h"

#include "views/terminal/terminal_view.h"

#include <QElapsedTimer>

#include <algorithm>

namespace sandpiper {

TerminalSearch::TerminalSearch()
    : FindBar("terminalSearch", Direction::Up)
{
    m_searchSoon.setSingleShot(true);
    m_searchSoon.callOnTimeout(this, &TerminalSearch::search);
}

void TerminalSearch::follow(TerminalView *view)
{
    if (m_view)
        m_view->setMatches({}, {});
    disconnect(m_following);
    m_view = view;
    m_chosen.reset();
    m_following = connect(view, &TerminalView::textChanged, this, [this] {
        if (isVisible() && !m_searchSoon.isActive())
            m_searchSoon.start();
    });
    search();
}

void TerminalSearch::open()
{
    openWith(m_view->selectedText());
}

void TerminalSearch::startOver()
{
    m_chosen.reset();
    search();
    step(0);
}

void TerminalSearch::showEvent(QShowEvent *)
{
    search();
}

void TerminalSearch::dismiss()
{
    m_view->setFocus();
    hide();
    search();
}

void TerminalSearch::search()
{
    QElapsedTimer searching;
    searching.start();
    m_matches = terminal::findText(m_view->content(), wanted().toStdU32String());
    // Keeping up with output takes a twentieth of the time at most, however long the scrollback.
    m_searchSoon.setInterval(std::max(250, 20 * static_cast<int>(searching.elapsed())));
    showMatches();
}

void TerminalSearch::step(int by)
{
    if (m_matches.empty())
        return;
    const auto count = std::ssize(m_matches);
    const auto place = std::ranges::find(m_matches, m_chosen, &terminal::TextRange::start) - m_matches.begin();
    m_chosen = m_matches[place == count ? count - 1 : (place + count + by) % count].start;
    m_view->reveal(m_chosen->line);
    showMatches();
}

void TerminalSearch::showMatches()
{
    const auto chosen = std::ranges::find(m_matches, m_chosen, &terminal::TextRange::start);
    showCount(chosen == m_matches.end() ? std::nullopt : std::optional<size_t>(chosen - m_matches.begin()),
              m_matches.size(), m_matches.size() == terminal::maxMatches);
    m_view->setMatches(m_matches, m_chosen);
}

} // namespace sandpiper
