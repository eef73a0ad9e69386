#include "views/sessions/sessions_delegate.h"

#include "views/common/host_colour.h"
#include "views/common/widgets/trend.h"
#include "views/sessions/sessions_model.h"

#include <QPainter>
#include <QTableView>

namespace sandpiper {
namespace {

void paintMemoryGauge(QPainter &painter, const QRectF &area, const SessionRow &row)
{
    const ThemeColours &colours = Theme::colours();
    const std::optional<double> share = row.memoryShare();
    painter.save();
    if (share) {
        const QRectF track(area.left(), area.center().y() - 2.5, area.width(), 5);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Qt::NoPen);
        painter.setBrush(colours.border);
        painter.drawRoundedRect(track, 2.5, 2.5);
        painter.setBrush(row.isNearMemoryLimit() ? colours.warning : colours.accent);
        painter.drawRoundedRect(QRectF(track.topLeft(), QSizeF(std::max(2.0, *share * track.width()), 5)), 2.5, 2.5);
    } else {
        painter.setPen(colours.muted);
        painter.drawText(area, Qt::AlignRight | Qt::AlignVCenter, SessionsDelegate::tr("no limit"));
    }
    painter.restore();
}

} // namespace

SessionsDelegate::SessionsDelegate(const LiveFleet &live, const SessionsModel &sessions, QObject *parent)
    : QStyledItemDelegate(parent)
    , m_live(live)
    , m_sessions(sessions)
    , m_codeFont(Theme::codeFont())
{}

void SessionsDelegate::paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const
{
    const ThemeColours &colours = Theme::colours();
    const SessionRow *row = m_sessions.sessionAt(index.row());
    if (row && option.state.testFlag(QStyle::State_Selected))
        painter->fillRect(option.rect, colours.selection);
    else if (!row)
        painter->fillRect(option.rect, colours.panel);
    painter->fillRect(option.rect.adjusted(0, option.rect.height() - 1, 0, 0), colours.border);
    paintText(*painter, option, index);
    if (option.rect.left() == 0)
        paintHostMark(*painter, option.rect.adjusted(0, 0, 0, -1), m_live.hostColour(m_sessions.hostAt(index.row())));
    const int figureWidth = index.column() == SessionColumn::Cpu ? 52 : 76;
    const QRectF beside = QRectF(option.rect).adjusted(8, 8, -figureWidth, -9);
    if (!row || !row->usage || beside.width() < 44)
        return;
    if (index.column() == SessionColumn::Cpu)
        Trend(*row, Measure::Cpu, 40s).draw(*painter, beside, colours.accent, false);
    else if (index.column() == SessionColumn::Memory && row->usage->memoryBytes)
        paintMemoryGauge(*painter, beside, *row);
}

void SessionsDelegate::paintText(QPainter &painter, const QStyleOptionViewItem &option, const QModelIndex &index) const
{
    Cell cell = m_sessions.cellAt(index);
    const bool isName = index.column() == SessionColumn::Name;
    QFont font = cell.isCode ? m_codeFont : option.font;
    const bool isHeading = !m_sessions.sessionAt(index.row());
    if (isName)
        font.setWeight(isHeading ? QFont::Bold : QFont::Medium);
    if (isName && isHeading)
        cell.text.prepend(m_sessions.isFolded(index.row()) ? "▸ " : "▾ ");

    const QRect area = option.rect.adjusted(10, 0, -10, -1);
    painter.save();
    painter.setFont(font);
    const auto *view = qobject_cast<const QTableView *>(option.widget);
    const bool hasKeyboard = isHeading && view->hasFocus() && view->currentIndex().row() == index.row();
    painter.setPen(hasKeyboard ? Theme::colours().accent : Theme::colours().of(cell.tone));
    // Generated names differ at the end.
    const QString fitted =
        painter.fontMetrics().elidedText(cell.text, isName ? Qt::ElideMiddle : Qt::ElideRight, area.width());
    painter.drawText(area, static_cast<int>(SessionColumn::at(index.column()).alignment().toInt()) | Qt::TextSingleLine,
                     fitted);
    painter.restore();
}

} // namespace sandpiper
