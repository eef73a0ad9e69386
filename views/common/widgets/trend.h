#pragma once

#include "core/monitor/session_row.h"

#include <QColor>
#include <QPolygonF>

class QPainter;

namespace sandpiper {

enum class Measure { Cpu, Memory };

/// One measure of a session over time, as a sparkline or a chart draws it.
class Trend
{
public:
    /// Covers the `span` of time that ends now.
    Trend(const SessionRow &row, Measure measure, Milliseconds span);

    /// Returns the value at the top of the drawing: the limit if there is one, and never less than the highest value.
    [[nodiscard]] double ceiling() const { return m_ceiling; }

    void draw(QPainter &painter, const QRectF &area, const QColor &colour, bool filled) const;

private:
    std::vector<QPolygonF> m_runs; ///< Unbroken stretches of samples, with x from 0 to 1.
    double m_ceiling;
};

} // namespace sandpiper
