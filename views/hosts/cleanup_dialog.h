#pragma once

#include "core/gate/host_cleaner.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"
#include "views/common/widgets/tool_dialog.h"

namespace sandpiper {

/// Shows a host's leftovers and the disk that they hold, to choose among and remove.
class CleanupDialog : public ToolDialog
{
    Q_OBJECT

public:
    CleanupDialog(LiveFleet &live, const std::string &host, QWidget *parent);

private:
    [[nodiscard]] Result<HostCleaner> cleaner() const;
    [[nodiscard]] std::vector<Leftover> selected() const;
    void search();
    void showSelection();
    void askToRemove();
    void showOutcomes(const std::vector<Leftover> &chosen, const Result<std::vector<Result<void>>> &outcomes);

    LiveFleet &m_live;
    Result<std::shared_ptr<HostHandle>> m_host;
    QComboBox *m_stoppedFor;
    ListModel<Leftover> *m_model;
    QTableView *m_table;
    StatePane *m_pane;
    QLabel *m_outcome;
    QLabel *m_tally;
    QPushButton *m_all;
    QPushButton *m_remove;
    Job m_searching;
    Job m_removing;
};

} // namespace sandpiper
