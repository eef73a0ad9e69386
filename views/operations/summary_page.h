#pragma once

#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"
#include "views/operations/summary_strip.h"

namespace sandpiper {

/// "Since you last looked": the summary's figures, above the rows that the chosen one counts.
class SummaryPage : public QWidget
{
    Q_OBJECT

public:
    explicit SummaryPage(SummarySource &source);

    void showPart(SummaryPart part);

Q_SIGNALS:
    /// The subject is a session, which may be gone, or a host.
    void subjectChosen(const sandpiper::SessionKey &subject);
    void tenantChosen(const std::string &tenant);
    void policyRequested(const std::string &host);

private:
    struct Line
    {
        std::vector<Cell> cells;
        SessionKey subject;
        std::string tenant;
    };
    struct Lines
    {
        QStringList headings;
        std::vector<Line> rows;
        QString whenEmpty;
    };

    [[nodiscard]] Lines linesOf(const PeriodSummary &summary) const;
    void refresh();
    void open(const Line &line);

    SummarySource &m_source;
    SummaryPart m_part = SummaryPart::Failures;
    SummaryStrip *m_strip;
    QTableView *m_table;
    ListModel<Line> *m_model = nullptr; ///< Each part has columns of its own, and so a model of its own.
    StatePane *m_pane;
};

} // namespace sandpiper
