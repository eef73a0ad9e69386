#pragma once

#include "core/model/hosts/capacity.h"
#include "core/monitor/alerts.h"
#include "views/common/widgets/widgets.h"

namespace sandpiper {

/// Shows the totals above the table. Pressing one filters for what it counts.
class SummaryCards : public QWidget
{
    Q_OBJECT

public:
    SummaryCards();

    /// Shows the totals of the rows. With a service's `capacity`, they are shown against its limits.
    void showTotalsOf(const std::vector<const SessionRow *> &rows, const std::optional<Capacity> &capacity,
                      const std::vector<Alert> &rowlessAlerts);

    /// Shows the totals as unknown, for a host that is unreachable.
    void showUnknown();

Q_SIGNALS:
    void filterRequested(const QString &filter);
    void alertChosen(const sandpiper::Alert &alert);

private:
    struct Card
    {
        QPushButton *frame = nullptr;
        QLabel *figure = nullptr;
        ElidedLabel *note = nullptr;

        void show(const QString &value, const QString &explanation, Tone tone = Tone::Plain) const;
    };

    Card addCard(const QString &name, const QString &title, const QString &filter);
    void listAlerts();
    void showAgainst(const Capacity &capacity, const Occupancy &occupancy);

    Card m_running;
    Card m_resting;
    Card m_open;
    Card m_tenants;
    Card m_memory;
    Card m_attention;
    size_t m_sessionsConcerned = 0;
    std::vector<Alert> m_rowlessAlerts;
    std::map<QString, QString> m_filters; ///< By the card's name.
};

} // namespace sandpiper
