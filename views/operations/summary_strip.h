#pragma once

#include "views/common/widgets/widgets.h"
#include "views/operations/summary_source.h"

#include <QFrame>

namespace sandpiper {

/// The summary's figures in one row. Each is a button that leads to what it counts.
class SummaryStrip : public QWidget
{
    Q_OBJECT

public:
    explicit SummaryStrip(SummarySource &source);

    /// Makes one figure stand out as the one whose rows are shown.
    void markChosen(SummaryPart part);

Q_SIGNALS:
    void chosen(sandpiper::SummaryPart part);

protected:
    void showEvent(QShowEvent *event) override;

private:
    struct Figure
    {
        QPushButton *button = nullptr;
        ElidedLabel *headline = nullptr;
        ElidedLabel *detail = nullptr;
    };

    void build();
    void refresh();

    SummarySource &m_source;
    std::map<SummaryPart, Figure> m_figures;
    QTimer m_clock;
};

} // namespace sandpiper
