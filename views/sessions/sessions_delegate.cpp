#include "views/sessions/sessions_delegate.h"

#include "views/common/trend.h"
#include "views/sessions/sessions_model.h"

#include <QPainter>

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

SessionsDelegate::SessionsDelegate(const ShownSessions &sessions, QObject *parent)
    : ToneKeepingDelegate(parent)
    , m_sessions(sessions)
{}

void SessionsDelegate::paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const
{
    ToneKeepingDelegate::paint(painter, option, index);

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
