#include "views/terminal/log_view.h"

#include "views/common/widgets/widgets.h"
#include "views/terminal/terminal_colours.h"

#include <QScrollBar>
#include <QTextBlock>
#include <QTimer>

namespace sandpiper {

LogView::LogView(QObject *parent)
    : QObject(parent)
    , m_text(makeTextPane("log", tr("Log")))
{
    // One block more, for the line that is still being written.
    m_text->setMaximumBlockCount(maxLines + 1);
    m_text->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_text->installEventFilter(this);
    const auto resumeIfAtEnd = [this] {
        if (!m_writing && linesWaiting() > 0)
            writeSoon();
    };
    connect(m_text->verticalScrollBar(), &QScrollBar::valueChanged, this, resumeIfAtEnd);
    connect(m_text, &QPlainTextEdit::selectionChanged, this, resumeIfAtEnd);
}

void LogView::reset()
{
    m_reader = terminal::StyledLineReader();
    m_lines.clear();
    m_total = 0;
    m_written = 0;
    m_text->clear();
    m_text->setExtraSelections({});
}

void LogView::feed(std::string_view bytes)
{
    for (terminal::StyledLine &line : m_reader.feed(bytes)) {
        m_lines.push_back(std::move(line));
        ++m_total;
        if (m_lines.size() > maxLines)
            m_lines.pop_front();
    }
    writeSoon();
}

bool LogView::isFollowing() const
{
    const QScrollBar *bar = m_text->verticalScrollBar();
    return bar->value() == bar->maximum() && !m_text->textCursor().hasSelection();
}

void LogView::follow()
{
    m_text->moveCursor(QTextCursor::End);
    m_text->moveCursor(QTextCursor::StartOfBlock);
    m_text->verticalScrollBar()->triggerAction(QScrollBar::SliderToMaximum);
    writeSoon();
}

void LogView::writeSoon()
{
    if (!std::exchange(m_writeDue, true))
        QTimer::singleShot(30, this, &LogView::write);
}

void LogView::write()
{
    // This many lines can be laid out without a visible stall.
    constexpr size_t linesPerTurn = 1000;
    m_writeDue = false;
    if (isFollowing()) {
        m_writing = true;
        QTextCursor cursor(m_text->document()->lastBlock());
        const auto insert = [&](const terminal::StyledLine &line) {
            for (const terminal::StyledSpan &span : line)
                cursor.insertText(QString::fromStdString(span.text), charFormat(span.style, m_text->palette()));
        };
        cursor.beginEditBlock();
        // If lines were skipped, what is there does not lead up to what comes.
        if (linesWaiting() > m_lines.size()) {
            cursor.movePosition(QTextCursor::Start);
            m_written = m_total - m_lines.size();
        }
        cursor.movePosition(QTextCursor::End, QTextCursor::KeepAnchor);
        cursor.removeSelectedText();
        for (size_t count = 0; count < linesPerTurn && linesWaiting() > 0; ++count, ++m_written) {
            insert(m_lines[m_lines.size() - linesWaiting()]);
            cursor.insertBlock();
        }
        if (linesWaiting() == 0)
            insert(m_reader.pending());
        cursor.endEditBlock();
        m_text->verticalScrollBar()->triggerAction(QScrollBar::SliderToMaximum);
        m_writing = false;
        if (linesWaiting() > 0)
            writeSoon();
    }
    Q_EMIT changed();
}

qsizetype LogView::count(const QString &text) const
{
    return m_text->toPlainText().count(text, Qt::CaseInsensitive);
}

void LogView::find(const QString &text, bool backwards)
{
    constexpr qsizetype maxMarked = 1000;
    const QTextDocument *document = m_text->document();
    QTextCharFormat marked;
    const QColor colour = Theme::colours().warning;
    marked.setBackground(QColor(colour.red(), colour.green(), colour.blue(), 70));
    QList<QTextEdit::ExtraSelection> marks;
    const auto before = [&](const QTextCursor &place) {
        return document->find(text, place, QTextDocument::FindBackward);
    };
    const QTextCursor end = [document] {
        QTextCursor cursor(document->lastBlock());
        cursor.movePosition(QTextCursor::End);
        return cursor;
    }();
    for (QTextCursor match = before(end); !match.isNull() && marks.size() < maxMarked; match = before(match))
        marks.append({match, marked});
    m_text->setExtraSelections(marks);
    if (marks.isEmpty())
        return;

    QTextCursor next = backwards ? before(m_text->textCursor()) : document->find(text, m_text->textCursor());
    if (next.isNull())
        next = backwards ? before(end) : document->find(text);
    m_text->setTextCursor(next);
}

bool LogView::eventFilter(QObject *, QEvent *event)
{
    if (event->type() == QEvent::PaletteChange && m_total > 0)
        recolour();
    return false;
}

/// Colours were chosen to stand out against the old background.
void LogView::recolour()
{
    m_text->clear();
    m_written = m_total - m_lines.size();
    writeSoon();
}

} // namespace sandpiper
