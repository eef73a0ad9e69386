#pragma once

#include "core/base/call.h"
#include "core/base/clock.h"

#include <QWidget>

#include <optional>

namespace sandpiper {

/// Several figures over time, one on top of the other. Where none of them was measured, it shows nothing.
class StackedChart : public QWidget
{
    Q_OBJECT

public:
    struct Layer
    {
        QString name;
        QColor colour;
        std::vector<std::optional<double>> values; ///< One for each step.
    };
    enum class Unit { Percent, Bytes };

    StackedChart(const QString &title, Unit unit);

    void showLayers(std::vector<Layer> layers, Timestamp from, Milliseconds step);

protected:
    bool event(QEvent *event) override;
    void paintEvent(QPaintEvent *event) override;

private:
    [[nodiscard]] QRectF plot() const;
    [[nodiscard]] QString valueText(double value) const;
    [[nodiscard]] QString timeText(size_t step) const;
    [[nodiscard]] QString describeStep(size_t step) const;

    Unit m_unit;
    std::vector<Layer> m_layers;
    Timestamp m_from;
    Milliseconds m_step{};
    size_t m_steps = 0;
    double m_ceiling = 1;
};

} // namespace sandpiper
