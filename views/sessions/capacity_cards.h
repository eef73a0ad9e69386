#pragma once

#include "core/model/hosts/capacity.h"
#include "core/monitor/session_row.h"
#include "views/common/widgets/widgets.h"

namespace sandpiper {

/// Shows how much of a service's limits is in use. Pressing a card filters for what it counts.
class CapacityCards : public QWidget
{
    Q_OBJECT

public:
    CapacityCards();

    void showUseOf(const Capacity &capacity, const std::vector<const SessionRow *> &rows);
    /// Shows the figures as unknown, for a service that is unreachable.
    void showUnknown();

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
    void showMemory(const std::vector<const SessionRow *> &rows);
    void showAgainst(const Capacity &capacity, const Occupancy &occupancy);

    Card m_running;
    Card m_open;
    Card m_tenants;
    Card m_memory;
    std::map<QString, QString> m_filters; ///< By the card's name.
};

} // namespace sandpiper
