#include "views/common/widgets/trend.h"

#include "core/base/units.h"

#include <QPainter>

#include <bit>
#include <cmath>

namespace sandpiper {

Trend::Trend(const SessionRow &row, Measure measure, Milliseconds span)
{
    // This is longer than the slowest sampling interval, so the line is broken where nothing was measured.
    const Milliseconds maxStepTime = std::max<Milliseconds>(45s, span / 100);

    const Timestamp start = now() - span;
    Timestamp previous;
    double highest = 0;
    for (const UsagePoint &point : row.history) {
        const auto value = measure == Measure::Cpu ? point.cpuPercent : std::optional<double>(point.memoryBytes);
        if (!value || point.at < start)
            continue;
        if (point.at - std::exchange(previous, point.at) > maxStepTime)
            m_runs.emplace_back();
        m_runs.back() << QPointF(std::chrono::duration<double>(point.at - start) / span, *value);
        highest = std::max(highest, *value);
    }

    if (measure == Measure::Cpu)
        m_ceiling = 100 * std::max(1.0, std::ceil((highest - 5) / 100));
    else if (row.memoryLimit())
        m_ceiling = static_cast<double>(*row.memoryLimit());
    else
        m_ceiling = static_cast<double>(std::bit_ceil(std::max(static_cast<std::uint64_t>(highest * 1.2), mebibyte)));
}

void Trend::draw(QPainter &painter, const QRectF &area, const QColor &colour, bool filled) const
{
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    for (QPolygonF line : m_runs) {
        for (QPointF &point : line)
            point = {area.left() + point.x() * area.width(),
                     area.bottom() - std::min(1.0, point.y() / m_ceiling) * area.height()};
        // A hairline takes a fraction of the time, which counts with one in every row of a table.
        painter.setPen(QPen(colour, filled ? 1.4 : 1, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        painter.drawPolyline(line);
        painter.drawPoint(line.back());
        if (!filled)
            continue;
        const double first = line.front().x();
        line << QPointF(line.back().x(), area.bottom()) << QPointF(first, area.bottom());
        painter.setPen(Qt::NoPen);
        painter.setBrush(QColor(colour.red(), colour.green(), colour.blue(), 36));
        painter.drawPolygon(line);
    }
    painter.restore();
}

} // namespace sandpiper
