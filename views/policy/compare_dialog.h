#pragma once

#include "core/gate/host_policy.h"
#include "views/common/async/job.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/notices.h"
#include "views/common/widgets/tool_dialog.h"

namespace sandpiper {

/// Shows the policies of all services side by side, and applies one of them to others after one preview.
class CompareDialog : public ToolDialog
{
    Q_OBJECT

public:
    /// `source` is the service whose policy can be applied, with `edits` that have not been sent yet.
    CompareDialog(LiveFleet &live, const std::vector<std::string> &hosts, std::string source, PolicyValues edits,
                  QWidget *parent);

private:
    struct Service
    {
        std::shared_ptr<HostHandle> host;
        QCheckBox *isTarget = nullptr;
        std::optional<Result<ServicePolicy>> policy; ///< Unset while it is being read.
    };

    [[nodiscard]] static const ServicePolicy *policyOf(const Service &service);
    [[nodiscard]] PolicyValues wantedFor(const ServicePolicy &target) const;
    void read();
    void showPolicies();
    void showPreview();
    void askToApply();
    void apply();

    LiveFleet &m_live;
    std::string m_source;
    PolicyValues m_edits;
    std::vector<Service> m_services;
    QStringList m_losses;
    QCheckBox *m_onlyDifferences;
    QTableView *m_table;
    StatePane *m_pane;
    QPlainTextEdit *m_preview;
    Banner *m_report;
    QPushButton *m_apply;
    std::list<Job> m_reading;
    Job m_applying;
};

} // namespace sandpiper
