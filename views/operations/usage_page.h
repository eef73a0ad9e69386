#pragma once

#include "core/store/usage_report.h"
#include "views/common/async/job.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"
#include "views/common/widgets/widgets.h"
#include "views/operations/stacked_chart.h"

namespace sandpiper {

/// Charts who used how much CPU, memory and disk, above a table of the totals.
class UsagePage : public QWidget
{
    Q_OBJECT

public:
    explicit UsagePage(LiveFleet &live);

    /// Shows the sessions of one tenant.
    void showTenant(const std::string &tenant);

Q_SIGNALS:
    void sessionChosen(const sandpiper::SessionKey &key);

protected:
    void showEvent(QShowEvent *event) override;

private:
    [[nodiscard]] UsageGrouping grouping() const;
    [[nodiscard]] QString titleOf(const UsageSeries &series) const;
    [[nodiscard]] std::vector<ListModel<const UsageSeries *>::Column> columns();
    void read();
    void showReport(Result<UsageReport> report);
    void showCharts();
    void open(const UsageSeries &series);
    void narrowTo(std::optional<std::string> tenant, std::string host);
    void askWhereToExport();

    LiveFleet &m_live;
    std::optional<std::string> m_onlyTenant;
    std::string m_onlyHost;
    std::shared_ptr<const UsageReport> m_report;
    double m_allCpuSeconds = 0;
    QComboBox *m_period;
    QComboBox *m_grouping;
    QPushButton *m_showAll;
    QPushButton *m_export;
    Banner *m_notice;
    Banner *m_saved;
    std::array<StackedChart *, 3> m_charts;
    ListModel<const UsageSeries *> *m_model; ///< It points into `m_report`.
    QTableView *m_table;
    StatePane *m_pane = nullptr;
    QTimer m_clock;
    Job m_reading;
    Job m_exporting;
};

} // namespace sandpiper
