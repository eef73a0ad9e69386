#pragma once

#include "views/common/widgets/trend.h"

#include <QWidget>

namespace sandpiper {

/// Shows the last few minutes of a session's CPU or memory.
class UsageChart : public QWidget
{
    Q_OBJECT

public:
    explicit UsageChart(Measure measure);

    void showRow(const SessionRow &row);

protected:
    void paintEvent(QPaintEvent *event) override;

private:
    [[nodiscard]] QString figure() const;

    Measure m_measure;
    SessionRow m_row;
};

} // namespace sandpiper
