#pragma once

#include "core/fleet/session_row.h"
#include "views/common/widgets.h"

namespace sandpiper {

/// The four totals above the table. Pressing one filters for what it counts.
class SummaryCards : public QWidget
{
    Q_OBJECT

public:
    SummaryCards();

    void showTotalsOf(const std::vector<const SessionRow *> &rows);

Q_SIGNALS:
    void filterRequested(const QString &filter);

private:
    struct Card
    {
        QPushButton *frame = nullptr;
        QLabel *figure = nullptr;
        ElidedLabel *note = nullptr;

        void show(const QString &value, const QString &explanation, Tone tone = Tone::Plain) const;
    };

    Card addCard(const QString &name, const QString &title, const QString &filter);

    Card m_running;
    Card m_resting;
    Card m_memory;
    Card m_attention;
};

} // namespace sandpiper
