#include "views/terminal/terminal_search.h"

#include "views/common/widgets.h"
#include "views/terminal/terminal_view.h"

#include <QElapsedTimer>
#include <QToolButton>

namespace sandpiper {

TerminalSearch::TerminalSearch()
    : m_text(makeField("terminalSearch", tr("Text to find"), tr("Find; a capital makes case matter")))
    , m_count(makeLabel({}, "muted"))
{
    m_count->setObjectName("matchCount");
    m_text->setMaximumWidth(340);
    m_text->setMaxLength(1000);
    QToolButton *older = makeIconButton("chevron-up", tr("Older match (Enter)"));
    QToolButton *newer = makeIconButton("chevron-down", tr("Newer match (Shift+Enter)"));
    QToolButton *close = makeIconButton("close", tr("Stop finding (Esc)"));
    close->setObjectName("stopFinding");
    QBoxLayout *row = makeRow({m_text, older, newer, m_count, Stretch(), close}, {pageMargin, 6, pageMargin, 6});
    row->setStretchFactor(m_text, 100);
    setLayout(makeColumn({row, makeRule()}));
    hide();

    connect(m_text, &QLineEdit::textChanged, this, [this] {
        m_chosen.reset();
        search();
        step(0);
    });
    connect(older, &QToolButton::clicked, this, [this] { step(-1); });
    connect(newer, &QToolButton::clicked, this, [this] { step(1); });
    connect(close, &QToolButton::clicked, this, &TerminalSearch::dismiss);
    for (const Qt::Key enter : {Qt::Key_Return, Qt::Key_Enter}) {
        addShortcut(m_text, enter, [this] { step(-1); });
        addShortcut(m_text, Qt::SHIFT | enter, [this] { step(1); });
    }
    addShortcut(this, Qt::Key_Escape, [this] { dismiss(); });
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
    show();
    if (const QString selected = m_view->selectedText(); !selected.isEmpty() && !selected.contains('\n'))
        m_text->setText(selected);
    m_text->selectAll();
    m_text->setFocus();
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
    m_matches = terminal::findText(m_view->content(), isHidden() ? U"" : m_text->text().toStdU32String());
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
    const QString all = QString::number(m_matches.size()) + (m_matches.size() == terminal::mostMatches ? "+" : "");
    if (m_matches.empty())
        m_count->setText(m_text->text().isEmpty() ? QString() : tr("No matches"));
    else if (chosen == m_matches.end())
        m_count->setText(tr("%1 found").arg(all));
    else
        m_count->setText(tr("%1 of %2").arg(chosen - m_matches.begin() + 1).arg(all));
    m_view->setMatches(m_matches, m_chosen);
}

} // namespace sandpiper
