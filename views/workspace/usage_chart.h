#pragma once

#include "views/common/widgets/trend.h"

#include <QWidget>

namespace sandpiper {

/// Shows a session's CPU or memory over time.
class UsageChart : public QWidget
{
    Q_OBJECT

public:
    explicit UsageChart(Measure measure);

    /// `history` fills the time before the row's own measurements.
    void showRow(const SessionRow &row, const std::vector<UsagePoint> &history, Milliseconds span);

protected:
    void paintEvent(QPaintEvent *event) override;

private:
    [[nodiscard]] QString figure() const;

    Measure m_measure;
    SessionRow m_row;
    Milliseconds m_span = SessionRow::historyKept;
};

} // namespace sandpiper
