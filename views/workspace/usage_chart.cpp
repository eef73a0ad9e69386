#include "views/workspace/usage_chart.h"

#include "core/base/units.h"
#include "views/common/words.h"

#include <QPainter>

namespace sandpiper {

UsageChart::UsageChart(Measure measure)
    : m_measure(measure)
{
    setFixedHeight(128);
    setAccessibleName(measure == Measure::Cpu ? tr("CPU") : tr("Memory"));
}

void UsageChart::showRow(const SessionRow &row, const std::vector<UsagePoint> &history, Milliseconds span)
{
    m_row = row;
    m_span = span;
    const Timestamp firstOwn = row.history.empty() ? now() : row.history.front().at;
    m_row.history.insert(m_row.history.begin(), history.begin(),
                         std::ranges::lower_bound(history, firstOwn, {}, &UsagePoint::at));
    setAccessibleDescription(figure());
    update();
}

QString UsageChart::figure() const
{
    const Usage usage = m_row.usage.value_or(Usage());
    if (m_measure == Measure::Cpu && usage.cpuPercent)
        return tr("%1% of one core").arg(*usage.cpuPercent, 0, 'f', 0);
    if (m_measure == Measure::Cpu || !usage.memoryBytes)
        return m_row.info.isAbleTo(Ability::Usage) || m_row.info.state == SessionState::Running ? tr("not measured")
                                                                                                : tr("not running");
    const QString used = shown(formatSize(*usage.memoryBytes));
    const std::optional<std::uint64_t> limit = m_row.memoryLimit();
    return limit ? tr("%1 of %2").arg(used, shown(formatSize(*limit))) : tr("%1, no limit").arg(used);
}

void UsageChart::paintEvent(QPaintEvent *)
{
    const ThemeColours &colours = Theme::colours();
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(colours.border);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8);

    const QRectF inside = QRectF(rect()).adjusted(14, 10, -14, -8);
    const QRectF plot = inside.adjusted(52, 32.5, 0, -19.5);
    painter.drawLine(plot.topLeft(), plot.topRight());
    painter.drawLine(plot.bottomLeft(), plot.bottomRight());
    const Trend trend(m_row, m_measure, m_span);
    const bool alarming = m_measure == Measure::Memory && m_row.isNearMemoryLimit();
    trend.draw(painter, plot, alarming ? colours.warning : colours.accent, true);

    painter.setPen(colours.text);
    painter.drawText(inside, Qt::AlignRight | Qt::AlignTop, figure());
    painter.setPen(colours.muted);
    painter.drawText(inside, Qt::AlignLeft | Qt::AlignTop, accessibleName());

    QFont small = font();
    small.setPixelSize(11);
    painter.setFont(small);
    const QString ceiling = m_measure == Measure::Cpu ? QString::number(trend.ceiling()) + '%'
                                                      : shown(formatSize(static_cast<std::uint64_t>(trend.ceiling())));
    painter.drawText(QPointF(inside.left(), plot.top() + 4), ceiling);
    painter.drawText(QPointF(inside.left(), plot.bottom() + 4), "0");
    const QRectF axis(plot.bottomLeft(), inside.bottomRight());
    painter.drawText(axis, Qt::AlignLeft | Qt::AlignBottom, tr("%1 ago").arg(shown(formatAge(m_span))));
    painter.drawText(axis, Qt::AlignRight | Qt::AlignBottom, tr("now"));
}

} // namespace sandpiper
