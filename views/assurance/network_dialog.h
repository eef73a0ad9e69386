#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"
#include "views/common/widgets/tool_dialog.h"

namespace sandpiper {

/// Shows what a sandbox may connect to, and changes that at once.
class NetworkDialog : public ToolDialog
{
    Q_OBJECT

public:
    /// `place` is filled in, ready to be allowed or denied.
    NetworkDialog(LiveFleet &live, SessionKey key, const QString &place, QWidget *parent);

private:
    void changePlace(NetworkChange::Kind kind);
    void apply(const std::optional<NetworkChange> &change);
    void showRules(const NetworkRules &network);
    void updateControls();

    LiveFleet &m_live;
    SessionKey m_key;
    std::optional<NetworkRules> m_network;
    QLabel *m_summary;
    Banner *m_report;
    ListModel<NetworkRule> *m_model;
    QTableView *m_table;
    StatePane *m_pane;
    QLineEdit *m_place;
    QPushButton *m_allow;
    QPushButton *m_deny;
    QCheckBox *m_forProject;
    QPushButton *m_cut;
    Job m_working;
};

} // namespace sandpiper
