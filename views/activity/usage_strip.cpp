#include "views/activity/usage_strip.h"

#include "core/base/units.h"
#include "views/common/theme.h"
#include "views/common/words.h"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace sandpiper {

namespace {

constexpr int stripInset = 14;

QColor dotColourOf(const ActivityEvent &event)
{
    const ThemeColours &colours = Theme::colours();
    if (event.hasFailed())
        return colours.bad;
    if (event.kind == ActivityKind::Prompt)
        return colours.asleep;
    if (event.kind == ActivityKind::Connection || event.kind == ActivityKind::Gap)
        return colours.warning;
    return event.changedFiles > 0 ? colours.accent : colours.faint;
}

} // namespace

UsageStrip::UsageStrip()
{
    setObjectName("usageStrip");
    setAccessibleName(tr("Usage over time"));
    setFixedHeight(78);
}

void UsageStrip::showPeriod(std::vector<ActivityEvent> events, std::vector<UsageStep> steps)
{
    m_events = std::move(events);
    m_steps = std::move(steps);
    m_from = m_events.empty() ? now() : m_events.back().at;
    m_to = m_from + 1s;
    for (const ActivityEvent &event : m_events)
        m_to = std::max(m_to, std::min(event.end(), now()));
    setAccessibleDescription(caption());
    update();
}

void UsageStrip::highlight(const ActivityEvent *event)
{
    m_highlight = event ? std::optional(std::pair(event->at, std::min(event->end(), now()))) : std::nullopt;
    update();
}

double UsageStrip::placeOf(Timestamp at) const
{
    return stripInset
           + (width() - 2.0 * stripInset)
                 * std::clamp(std::chrono::duration<double>(at - m_from) / (m_to - m_from), 0.0, 1.0);
}

QString UsageStrip::caption() const
{
    std::optional<double> cpu;
    std::optional<std::uint64_t> memory;
    for (const UsageStep &step : m_steps) {
        cpu = std::max(cpu, step.cpuPercent);
        memory = std::max(memory, step.peakMemoryBytes);
    }
    QStringList parts;
    if (cpu)
        parts << tr("CPU, at most %1% of one core").arg(*cpu, 0, 'f', 0);
    if (memory)
        parts << tr("memory at most %1").arg(shown(formatSize(*memory)));
    return parts.isEmpty() ? tr("No usage was recorded in this time") : parts.join(" · ");
}

void UsageStrip::drawCpu(QPainter &painter, const QRectF &plot) const
{
    double highest = 0;
    for (const UsageStep &step : m_steps)
        highest = std::max(highest, step.cpuPercent.value_or(0));
    const double ceiling = 100 * std::max(1.0, std::ceil((highest - 5) / 100));

    // A step's figure is for the time that led up to it. The line breaks where nothing was measured.
    const Milliseconds maxStepTime = std::max<Milliseconds>(11min, (m_to - m_from) / 50);
    painter.setPen(QPen(Theme::colours().accent, 1.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    QPolygonF line;
    Timestamp previous = m_from;
    for (const UsageStep &step : m_steps) {
        if (!step.cpuPercent)
            continue;
        if (step.at - previous > maxStepTime) {
            painter.drawPolyline(std::exchange(line, {}));
            previous = step.at;
        }
        const double height = plot.bottom() - std::min(1.0, *step.cpuPercent / ceiling) * plot.height();
        line << QPointF(placeOf(std::exchange(previous, step.at)), height) << QPointF(placeOf(step.at), height);
    }
    painter.drawPolyline(line);
}

void UsageStrip::paintEvent(QPaintEvent *)
{
    const ThemeColours &colours = Theme::colours();
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    if (m_highlight) {
        const double left = placeOf(m_highlight->first) - 4;
        painter.fillRect(QRectF(left, 5, placeOf(m_highlight->second) + 4 - left, height() - 10), colours.selection);
    }
    painter.setPen(colours.border);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8);
    drawCpu(painter, QRectF(rect()).adjusted(stripInset, 24, -stripInset, -24));

    QFont small = font();
    small.setPixelSize(11);
    painter.setFont(small);
    painter.setPen(colours.muted);
    const QRect inside = rect().adjusted(stripInset, 6, -stripInset, 0);
    painter.drawText(inside, Qt::AlignLeft | Qt::AlignTop, caption());
    painter.drawText(inside, Qt::AlignRight | Qt::AlignTop, tr("%1 to %2").arg(shortTime(m_from), shortTime(m_to)));

    // Failures are drawn last, so that no other dot hides one.
    painter.setPen(Qt::NoPen);
    for (const bool drawsFailures : {false, true}) {
        for (const ActivityEvent &event : m_events | std::views::reverse) {
            if (event.hasFailed() != drawsFailures)
                continue;
            painter.setBrush(dotColourOf(event));
            const QRectF dot(placeOf(event.at) - 3.5, height() - 17, 7, 7);
            painter.drawRoundedRect(dot, drawsFailures ? 0 : 3.5, drawsFailures ? 0 : 3.5);
        }
    }
}

void UsageStrip::mousePressEvent(QMouseEvent *event)
{
    const auto distanceOf = [&](const ActivityEvent &one) { return std::abs(placeOf(one.at) - event->position().x()); };
    if (!m_events.empty())
        Q_EMIT chosen(std::ranges::min_element(m_events, {}, distanceOf)->id);
}

} // namespace sandpiper
