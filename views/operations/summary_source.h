#pragma once

#include "core/store/period_summary.h"
#include "views/common/async/job.h"
#include "views/common/fleet/layout_memory.h"
#include "views/common/theme.h"

#include <QTimer>

namespace sandpiper {

enum class SummaryPart { Gaps, Sessions, Failures, Tenants, Policy };

/// One figure of a summary, in two lines.
struct SummaryFigure
{
    QString headline;
    QString detail;
    Tone tone = Tone::Plain;
};

/// Keeps the summary of what has happened since the operator last looked, for the strip and the page that show it.
class SummarySource : public QObject
{
    Q_OBJECT

public:
    static constexpr std::array parts = {SummaryPart::Gaps, SummaryPart::Sessions, SummaryPart::Failures,
                                         SummaryPart::Tenants, SummaryPart::Policy};

    SummarySource(LiveFleet &live, LayoutMemory &memory);
    ~SummarySource() override;

    /// Is unset until it has been read once.
    [[nodiscard]] const std::optional<Result<PeriodSummary>> &summary() const { return m_summary; }
    [[nodiscard]] SummaryFigure figureOf(SummaryPart part) const;

    /// Looks back this far, or else to when the operator last looked.
    void setPeriod(std::optional<Milliseconds> period);
    void markAsRead();
    /// Reads the summary again if it may be out of date. Call it now and then while it is on screen.
    void freshen();

Q_SIGNALS:
    void changed();

private:
    void read();

    LiveFleet &m_live;
    LayoutMemory &m_memory;
    Timestamp m_lastLooked;
    std::optional<Milliseconds> m_period;
    std::optional<Result<PeriodSummary>> m_summary;
    bool m_isOutdated = true;
    Deadline m_readAt;
    Deadline m_earliestRead;
    QTimer m_clock;
    Job m_reading;
};

} // namespace sandpiper
