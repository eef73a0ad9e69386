#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"
#include "views/common/widgets/tool_dialog.h"

namespace sandpiper {

/// Shows the changes that were made from here to a service's policy, any of which can be taken back.
class HistoryDialog : public ToolDialog
{
    Q_OBJECT

public:
    /// `present` is the policy as it is now.
    HistoryDialog(LiveFleet &live, const std::shared_ptr<HostHandle> &host, ServicePolicy present, QWidget *parent);

Q_SIGNALS:
    void revertRequested(const sandpiper::PolicyValues &values);

private:
    void showRevisions(Result<std::vector<PolicyRevision>> revisions);
    void showSelection();
    [[nodiscard]] PolicyRevision selection() const;

    ServicePolicy m_present;
    std::vector<SessionInfo> m_sessions;
    Result<void> m_writable;
    ListModel<PolicyRevision> *m_model;
    QTableView *m_table;
    StatePane *m_pane;
    QLabel *m_preview;
    QPushButton *m_revert;
    Job m_loading;
};

} // namespace sandpiper
