#include "views/code/diff_view.h"

#include "views/common/widgets/widgets.h"
#include "views/common/words.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>
#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

#include <algorithm>

namespace sandpiper {

DiffView::DiffView()
{
    setObjectName("diff");
    setAccessibleName(tr("The changes to the file"));
    setFocusPolicy(Qt::StrongFocus);
    viewport()->setMouseTracking(true);
    verticalScrollBar()->setSingleStep(DiffPainter::heightOf({}));
    horizontalScrollBar()->setSingleStep(DiffPainter::heightOf({}));
}

void DiffView::showDocument(std::shared_ptr<const DiffDocument> document, bool keepsPlace)
{
    m_document = std::move(document);
    m_options.notes.clear();
    if (!keepsPlace) {
        m_options.widenings.clear();
        m_current = m_anchor = -1;
        verticalScrollBar()->setValue(0);
        horizontalScrollBar()->setValue(0);
    }
    layOut();
}

void DiffView::setSideBySide(bool isSideBySide)
{
    m_options.isSideBySide = isSideBySide;
    layOut();
}

void DiffView::setIgnoresWhitespace(bool ignores)
{
    m_options.ignoresWhitespace = ignores;
    layOut();
}

void DiffView::setControls(HunkControls controls)
{
    m_controls = std::move(controls);
    viewport()->update();
}

void DiffView::setNotes(std::vector<DiffNote> notes)
{
    if (std::exchange(m_options.notes, std::move(notes)) != m_options.notes)
        layOut();
}

void DiffView::layOut()
{
    m_rows = rowsOf(*m_document, m_options);
    m_tops = {0};
    // Measuring every line would be slow, so the widest is taken to be the one whose characters could be widest.
    qsizetype longest = 0;
    for (const DiffRow &row : m_rows) {
        m_tops.push_back(m_tops.back() + DiffPainter::heightOf(row));
        for (const auto &[lines, line] :
             {std::pair(&m_document->before, row.before), {&m_document->after, row.after}}) {
            const QStringView text =
                line < 0 || row.part > 0 ? QStringView() : QStringView((*lines)[line].text).left(DiffRow::maxLength);
            longest = std::max(
                longest, text.size() + 2 * std::ranges::count_if(text, [](QChar letter) { return letter > u'\xff'; }));
        }
    }
    m_widest = rowPainter().widthOf(QString(longest + 2, 'M'));
    m_current = std::min(m_current, rowCount() - 1);
    m_anchor = m_current;
    fitScrollBars();
    viewport()->update();
}

void DiffView::fitScrollBars()
{
    const int codeWidth = rowPainter().codeWidthIn(viewport()->width());
    verticalScrollBar()->setRange(0, std::max(m_tops.back() - viewport()->height(), 0));
    verticalScrollBar()->setPageStep(viewport()->height());
    horizontalScrollBar()->setRange(0, std::max(m_widest - codeWidth, 0));
    horizontalScrollBar()->setPageStep(codeWidth);
}

int DiffView::rowAt(int y) const
{
    const auto next = std::ranges::upper_bound(m_tops, y + verticalScrollBar()->value());
    return std::min(std::max(static_cast<int>(next - m_tops.begin()) - 1, 0), rowCount() - 1);
}

QRect DiffView::placeOf(int row) const
{
    return {0, m_tops[row] - verticalScrollBar()->value(), viewport()->width(), m_tops[row + 1] - m_tops[row]};
}

void DiffView::goTo(int row, bool extends)
{
    if (m_rows.empty())
        return;
    m_current = std::clamp(row, 0, rowCount() - 1);
    if (!extends || m_anchor < 0)
        m_anchor = m_current;
    QScrollBar *bar = verticalScrollBar();
    bar->setValue(std::min(std::max(bar->value(), m_tops[m_current + 1] - viewport()->height()), m_tops[m_current]));
    viewport()->update();

    const DiffRow &current = m_rows[m_current];
    const bool isChangedLine = current.kind == DiffRow::Line && current.isChanged;
    const QString what = !isChangedLine ? "%1" : current.after < 0 ? tr("Deleted: %1") : tr("Added: %1");
    setAccessibleDescription(what.arg(rowPainter().textOf(current)));
}

bool DiffView::stepToHunk(int direction)
{
    for (int row = m_current + direction; row >= 0 && row < rowCount(); row += direction) {
        if (m_rows[row].kind == DiffRow::Heading) {
            verticalScrollBar()->setValue(m_tops[row]);
            goTo(row);
            return true;
        }
    }
    return false;
}

const Hunk *DiffView::currentHunk() const
{
    const bool isInHunk = m_current >= 0 && m_rows[m_current].kind != DiffRow::Gap && m_rows[m_current].hunk >= 0;
    return isInHunk ? &m_document->hunks[m_rows[m_current].hunk] : nullptr;
}

void DiffView::toggleHunk()
{
    if (const Hunk *hunk = currentHunk(); hunk && m_controls.offersTaking)
        Q_EMIT hunkToggled(hunk->id);
}

void DiffView::revertHunk()
{
    if (const Hunk *hunk = currentHunk(); hunk && m_controls.offersReverting)
        Q_EMIT revertRequested(hunk->id);
}

void DiffView::editNote()
{
    if (m_current < 0 || !m_controls.offersNotes)
        return;
    const DiffRow &row = m_rows[m_current];
    const bool isDeleted = row.after < 0 || (m_isOnLeft && row.isChanged && row.before >= 0);
    if (row.before >= 0 || row.after >= 0)
        Q_EMIT noteRequested(isDeleted ? row.before : row.after, isDeleted);
}

void DiffView::activate()
{
    if (m_current < 0 || m_rows[m_current].kind != DiffRow::Gap) {
        editNote();
        return;
    }
    ++m_options.widenings[m_rows[m_current].hunk];
    layOut();
}

QString DiffView::text() const
{
    const DiffPainter painter = rowPainter();
    QStringList lines;
    for (const DiffRow &row : m_rows)
        lines << painter.textOf(row);
    return lines.join('\n');
}

void DiffView::copySelection() const
{
    QString copied;
    for (int place = std::max(std::min(m_anchor, m_current), 0); place <= std::max(m_anchor, m_current); ++place) {
        const DiffRow &row = m_rows[place];
        const bool isEarlier = m_options.isSideBySide ? m_isOnLeft : row.after < 0;
        if (const int line = isEarlier ? row.before : row.after;
            row.kind == DiffRow::Line && row.part == 0 && line >= 0)
            copied += (isEarlier ? m_document->before : m_document->after)[line].text + '\n';
    }
    if (!copied.isEmpty())
        QGuiApplication::clipboard()->setText(copied);
}

void DiffView::paintEvent(QPaintEvent *event)
{
    QPainter painter(viewport());
    const DiffPainter rows = rowPainter();
    for (int row = std::max(rowAt(event->rect().top()), 0); row <= rowAt(event->rect().bottom()); ++row) {
        const bool isSelected = row >= std::min(m_anchor, m_current) && row <= std::max(m_anchor, m_current);
        rows.paint(painter, m_rows[row], placeOf(row), horizontalScrollBar()->value(), isSelected);
    }
}

void DiffView::resizeEvent(QResizeEvent *event)
{
    QAbstractScrollArea::resizeEvent(event);
    fitScrollBars();
}

void DiffView::mousePressEvent(QMouseEvent *event)
{
    const int row = rowAt(event->pos().y());
    const bool isSelected = row >= std::min(m_anchor, m_current) && row <= std::max(m_anchor, m_current);
    if (row < 0 || !placeOf(row).contains(event->pos()) || (event->button() != Qt::LeftButton && isSelected))
        return;
    const QRect place = placeOf(row);
    m_isOnLeft = m_options.isSideBySide && event->pos().x() < place.center().x();
    goTo(row, event->modifiers() & Qt::ShiftModifier);
    if (event->button() != Qt::LeftButton)
        return;
    if (m_rows[row].kind == DiffRow::Gap)
        activate();
    else if (m_rows[row].kind == DiffRow::Heading && rowPainter().takeBoxIn(place).contains(event->pos()))
        toggleHunk();
    else if (m_rows[row].kind == DiffRow::Heading && rowPainter().revertButtonIn(place).contains(event->pos()))
        revertHunk();
}

void DiffView::mouseMoveEvent(QMouseEvent *event)
{
    const int row = rowAt(event->pos().y());
    if (row < 0)
        return;
    if (event->buttons() & Qt::LeftButton)
        goTo(row, true);
    const QRect place = placeOf(row);
    const bool isOnControl = m_rows[row].kind == DiffRow::Heading
                             && (rowPainter().takeBoxIn(place).contains(event->pos())
                                 || rowPainter().revertButtonIn(place).contains(event->pos()));
    const bool isOnGap = m_rows[row].kind == DiffRow::Gap && place.contains(event->pos());
    viewport()->setCursor(isOnControl || isOnGap ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void DiffView::mouseDoubleClickEvent(QMouseEvent *event)
{
    // After a gap has opened, the second click lands on a line that it was not meant for.
    if (m_current >= 0 && placeOf(m_current).contains(event->pos()) && m_rows[m_current].kind != DiffRow::Heading)
        activate();
}

void DiffView::keyPressEvent(QKeyEvent *event)
{
    const int page = std::max(viewport()->height() / DiffPainter::heightOf({}) - 1, 1);
    const std::map<int, int> targets = {{Qt::Key_Up, m_current - 1},
                                        {Qt::Key_Down, m_current + 1},
                                        {Qt::Key_PageUp, m_current - page},
                                        {Qt::Key_PageDown, m_current + page},
                                        {Qt::Key_Home, 0},
                                        {Qt::Key_End, rowCount() - 1}};
    if (event->matches(QKeySequence::Copy)) {
        copySelection();
    } else if (event->matches(QKeySequence::SelectAll)) {
        m_anchor = std::min(rowCount() - 1, 0);
        m_current = rowCount() - 1;
        viewport()->update();
    } else if (targets.contains(event->key())) {
        goTo(targets.at(event->key()), event->modifiers() & Qt::ShiftModifier);
    } else if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        activate();
    } else if (event->key() == Qt::Key_Space) {
        toggleHunk();
    } else {
        QAbstractScrollArea::keyPressEvent(event);
    }
}

void DiffView::contextMenuEvent(QContextMenuEvent *event)
{
    if (m_current < 0)
        return;
    QMenu *menu = makeMenu(this);
    menu->addAction(tr("&Copy the lines\tCtrl+C"), this, &DiffView::copySelection);
    if (m_controls.offersNotes && (m_rows[m_current].before >= 0 || m_rows[m_current].after >= 0))
        menu->addAction(tr("Write a &note…\tC"), this, &DiffView::editNote);
    if (const Hunk *hunk = currentHunk(); hunk && m_controls.offersTaking)
        menu->addAction(m_controls.leftOut.contains(hunk->id) ? tr("&Take this hunk\tX")
                                                              : tr("&Leave this hunk out\tX"),
                        this, &DiffView::toggleHunk);
    if (currentHunk() && m_controls.offersReverting)
        menu->addAction(tr("&Revert this hunk in the sandbox"), this, &DiffView::revertHunk);
    menu->popup(event->globalPos());
}

bool DiffView::viewportEvent(QEvent *event)
{
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto *help = static_cast<QHelpEvent *>(event);
    const int row = rowAt(help->y());
    const bool isNote = row >= 0 && m_rows[row].kind == DiffRow::Note;
    QToolTip::showText(help->globalPos(), isNote ? plainToolTip(m_options.notes[m_rows[row].part].text) : QString(),
                       this);
    return true;
}

} // namespace sandpiper
