#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"
#include "views/common/widgets/tool_dialog.h"

namespace sandpiper {

/// Lists the lasting grants, on this computer and at services, and lets the operator revoke them.
class GrantsDialog : public ToolDialog
{
    Q_OBJECT

public:
    GrantsDialog(LiveFleet &live, QWidget *parent);

private:
    void load();
    void revoke();
    void showChosen();

    LiveFleet &m_live;
    ListModel<Grant> *m_model;
    QTableView *m_table;
    StatePane *m_pane;
    Banner *m_report;
    QPushButton *m_revoke;
    Job m_working;
};

} // namespace sandpiper
