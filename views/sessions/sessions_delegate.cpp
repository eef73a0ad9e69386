#include "views/sessions/sessions_delegate.h"

#include "views/common/trend.h"
#include "views/sessions/sessions_model.h"

#include <QPainter>

namespace sandpiper {
namespace {

/// What the style sheet gives a cell, without the three layouts of its text that the style would make.
void paintPlainCell(QPainter &painter, const QStyleOptionViewItem &cell)
{
    const ThemeColours &colours = Theme::colours();
    if (cell.state & QStyle::State_Selected)
        painter.fillRect(cell.rect, colours.selection);
    painter.fillRect(cell.rect.adjusted(0, cell.rect.height() - 1, 0, 0), colours.border);

    const QRect area = cell.rect.adjusted(10, 0, -10, -1);
    painter.save();
    painter.setFont(cell.font);
    painter.setPen(cell.palette.text().color());
    painter.drawText(area, static_cast<int>(cell.displayAlignment.toInt()) | Qt::TextSingleLine,
                     painter.fontMetrics().elidedText(cell.text, cell.textElideMode, area.width()));
    painter.restore();
}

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

SessionsDelegate::SessionsDelegate(const ShownSessions &sessions, QObject *parent)
    : ToneKeepingDelegate(parent)
    , m_sessions(sessions)
{}

void SessionsDelegate::paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const
{
    QStyleOptionViewItem cell = option;
    initStyleOption(&cell, index);
    paintPlainCell(*painter, cell);

    const SessionRow &row = m_sessions.rowAt(index.row());
    const int figureWidth = index.column() == SessionsModel::Cpu ? 52 : 76;
    const QRectF beside = QRectF(option.rect).adjusted(8, 8, -figureWidth, -9);
    if (!row.usage || beside.width() < 44)
        return;
    if (index.column() == SessionsModel::Cpu)
        Trend(row, Measure::Cpu, 40s).draw(*painter, beside, Theme::colours().accent, false);
    else if (index.column() == SessionsModel::Memory && row.usage->memoryBytes)
        paintMemoryGauge(*painter, beside, row);
}

void SessionsDelegate::initStyleOption(QStyleOptionViewItem *option, const QModelIndex &index) const
{
    ToneKeepingDelegate::initStyleOption(option, index);
    if (index.column() == SessionsModel::Name) {
        option->font.setWeight(QFont::Medium);
        // Generated names differ at the end.
        option->textElideMode = Qt::ElideMiddle;
    }
}

} // namespace sandpiper
