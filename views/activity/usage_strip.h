#pragma once

#include "core/model/activity.h"
#include "core/store/usage_history.h"

#include <QWidget>

namespace sandpiper {

/// Draws a session's CPU use over the time that its timeline covers, with a dot for each event. A click chooses the
/// nearest event.
class UsageStrip : public QWidget
{
    Q_OBJECT

public:
    UsageStrip();

    void showPeriod(std::vector<ActivityEvent> events, std::vector<UsageStep> steps);
    void highlight(const ActivityEvent *event);

Q_SIGNALS:
    void chosen(std::int64_t id);

protected:
    void paintEvent(QPaintEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;

private:
    [[nodiscard]] double placeOf(Timestamp at) const;
    [[nodiscard]] QString caption() const;
    void drawCpu(QPainter &painter, const QRectF &plot) const;

    std::vector<ActivityEvent> m_events;
    std::vector<UsageStep> m_steps;
    Timestamp m_from;
    Timestamp m_to;
    std::optional<std::pair<Timestamp, Timestamp>> m_highlight;
};

} // namespace sandpiper
