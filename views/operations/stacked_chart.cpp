#include "views/operations/stacked_chart.h"

#include "views/common/words.h"

#include <QDateTime>
#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include <bit>
#include <cmath>

namespace sandpiper {

StackedChart::StackedChart(const QString &title, Unit unit)
    : m_unit(unit)
{
    setAccessibleName(title);
    setMinimumSize(160, 150);
    setMaximumHeight(240);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void StackedChart::showLayers(std::vector<Layer> layers, Timestamp from, Milliseconds step)
{
    m_layers = std::move(layers);
    m_from = from;
    m_step = step;
    m_steps = m_layers.empty() ? 0 : m_layers.front().values.size();

    std::optional<double> highest;
    for (size_t place = 0; place < m_steps; ++place) {
        std::optional<double> sum;
        for (const Layer &layer : m_layers)
            sum = layer.values[place] ? sum.value_or(0) + *layer.values[place] : sum;
        highest = std::max(highest, sum);
    }
    const double top = std::max(highest.value_or(0), m_unit == Unit::Percent ? 10.0 : 1024.0);
    const double magnitude = std::pow(10, std::floor(std::log10(top)));
    m_ceiling = m_unit == Unit::Percent ? std::ceil(top / magnitude) * magnitude
                                        : static_cast<double>(std::bit_ceil(static_cast<std::uint64_t>(top)));
    setAccessibleDescription(highest ? tr("up to %1").arg(valueText(*highest)) : tr("not measured"));
    update();
}

QRectF StackedChart::plot() const
{
    return QRectF(rect()).adjusted(66, 42, -14, -28);
}

QString StackedChart::valueText(double value) const
{
    return m_unit == Unit::Percent ? QString::number(value, 'f', value < 10 ? 1 : 0) + '%'
                                   : sizeText(static_cast<std::uint64_t>(value));
}

QString StackedChart::timeText(size_t step) const
{
    const Timestamp at = m_from + static_cast<int>(step) * m_step;
    return QDateTime::fromMSecsSinceEpoch(epochMilliseconds(at)).toString(m_step < 5min ? "HH:mm" : "d MMM HH:mm");
}

QString StackedChart::describeStep(size_t step) const
{
    QStringList lines = {timeText(step)};
    for (const Layer &layer : m_layers) {
        if (const std::optional<double> value = layer.values[step])
            lines << layer.name + ": " + valueText(*value);
    }
    if (lines.size() == 1)
        lines << tr("Not measured");
    return lines.join('\n');
}

bool StackedChart::event(QEvent *event)
{
    if (event->type() != QEvent::ToolTip || m_steps == 0)
        return QWidget::event(event);
    const auto *help = static_cast<QHelpEvent *>(event);
    const double share = std::clamp((help->x() - plot().left()) / plot().width(), 0.0, 0.999);
    QToolTip::showText(help->globalPos(),
                       plainToolTip(describeStep(static_cast<size_t>(share * static_cast<double>(m_steps)))), this);
    return true;
}

void StackedChart::paintEvent(QPaintEvent *)
{
    const ThemeColours &colours = Theme::colours();
    const QRectF area = plot();
    QPainter painter(this);
    painter.setPen(colours.border);
    for (const double y : {area.top(), area.center().y(), area.bottom()})
        painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y));

    const double width = area.width() / static_cast<double>(std::max<size_t>(m_steps, 1));
    for (size_t step = 0; step < m_steps; ++step) {
        const double left = std::round(area.left() + static_cast<double>(step) * width);
        const double right = std::round(area.left() + static_cast<double>(step + 1) * width);
        double bottom = area.bottom();
        for (const Layer &layer : m_layers) {
            const double height = layer.values[step].value_or(0) / m_ceiling * area.height();
            painter.fillRect(QRectF(left, bottom - height, right - left, height), layer.colour);
            bottom -= height;
        }
    }

    painter.setRenderHint(QPainter::Antialiasing);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8);
    const QRectF inside = QRectF(rect()).adjusted(14, 10, -14, -8);
    painter.setPen(colours.text);
    painter.drawText(inside, Qt::AlignLeft | Qt::AlignTop, accessibleName());
    painter.setPen(colours.muted);
    painter.drawText(inside, Qt::AlignRight | Qt::AlignTop, accessibleDescription());
    QFont small = font();
    small.setPixelSize(11);
    painter.setFont(small);
    painter.drawText(QPointF(inside.left(), area.top() + 4), valueText(m_ceiling));
    painter.drawText(QPointF(inside.left(), area.bottom() + 4), "0");
    const QRectF axis(area.bottomLeft(), inside.bottomRight());
    painter.drawText(axis, Qt::AlignLeft | Qt::AlignBottom, timeText(0));
    painter.drawText(axis, Qt::AlignRight | Qt::AlignBottom, tr("now"));
}

} // namespace sandpiper
