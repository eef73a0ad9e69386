#include "views/code/code_search.h"

#include <algorithm>

namespace sandpiper {
namespace {

constexpr size_t maxMatchesInCode = 2000;

} // namespace

CodeSearch::CodeSearch(CodeView *view)
    : FindBar("find", Direction::Down)
    , m_view(view)
{
    connect(view, &QPlainTextEdit::textChanged, this, [this] {
        if (!isHidden())
            search();
    });
}

void CodeSearch::open()
{
    openWith(m_view->textCursor().selectedText());
    search();
}

void CodeSearch::startOver()
{
    search();
    step(0);
}

void CodeSearch::dismiss()
{
    m_view->setFocus();
    hide();
    search();
}

void CodeSearch::search()
{
    m_matches.clear();
    const QString part = wanted();
    const QString text = part.isEmpty() ? QString() : m_view->exactText();
    const Qt::CaseSensitivity sensitivity = part == part.toLower() ? Qt::CaseInsensitive : Qt::CaseSensitive;
    for (qsizetype at = 0; at < text.size() && m_matches.size() < maxMatchesInCode; at += part.size()) {
        at = text.indexOf(part, at, sensitivity);
        if (at < 0)
            break;
        m_matches.push_back(static_cast<int>(at));
    }
    showMatches();
}

void CodeSearch::step(int by)
{
    if (m_matches.empty())
        return;
    QTextCursor cursor = m_view->textCursor();
    const int from = cursor.selectionStart() + (by > 0 && cursor.hasSelection() ? 1 : 0);
    const auto next = std::ranges::lower_bound(m_matches, from) - m_matches.begin();
    cursor.setPosition(m_matches[(next + std::ssize(m_matches) + std::min(by, 0)) % m_matches.size()]);
    cursor.setPosition(cursor.position() + static_cast<int>(wanted().size()), QTextCursor::KeepAnchor);
    m_view->setTextCursor(cursor);
    showMatches();
}

void CodeSearch::showMatches()
{
    const QTextCursor selection = m_view->textCursor();
    std::optional<size_t> chosen;
    QList<QTextEdit::ExtraSelection> marks;
    for (const int start : m_matches) {
        if (selection.hasSelection() && start == selection.selectionStart())
            chosen = marks.size();
        QTextEdit::ExtraSelection &mark = marks.emplace_back();
        mark.cursor = QTextCursor(m_view->document());
        mark.cursor.setPosition(start);
        mark.cursor.setPosition(start + static_cast<int>(wanted().size()), QTextCursor::KeepAnchor);
        QColor colour = Theme::colours().warning;
        colour.setAlpha(80);
        mark.format.setBackground(colour);
    }
    m_view->setExtraSelections(marks);
    showCount(chosen, m_matches.size(), m_matches.size() == maxMatchesInCode);
}

} // namespace sandpiper
