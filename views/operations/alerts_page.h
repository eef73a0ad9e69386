#pragma once

#include "core/store/alert_log.h"
#include "views/common/async/job.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"
#include "views/common/widgets/widgets.h"

namespace sandpiper {

/// Lists the open alerts, and below them those that were resolved in the last week.
class AlertsPage : public QWidget
{
    Q_OBJECT

public:
    explicit AlertsPage(LiveFleet &live);

Q_SIGNALS:
    void subjectChosen(const sandpiper::SessionKey &subject);

protected:
    void showEvent(QShowEvent *event) override;

private:
    void read();
    void showAlerts(const Result<std::vector<Alert>> &alerts);
    void showChosen();
    void toggleSilence();
    void acknowledge();
    void change(const std::function<Result<void>(const AlertLog &)> &edit);

    LiveFleet &m_live;
    QPushButton *m_acknowledge;
    QPushButton *m_silence;
    Banner *m_report;
    ListModel<Alert> *m_model;
    QTableView *m_table;
    StatePane *m_pane;
    Job m_reading;
    Job m_changing;
};

} // namespace sandpiper
