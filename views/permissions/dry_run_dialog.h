#pragma once

#include "core/permissions/dry_run.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"
#include "views/common/widgets/tool_dialog.h"

namespace sandpiper {

/// Shows what a draft would have decided for the agents' calls that are on record, beside what the saved rules would.
class DryRunDialog : public ToolDialog
{
    Q_OBJECT

public:
    /// If `host` is empty, the activity of all hosts is used.
    DryRunDialog(LiveFleet &live, const std::string &host, const Ruleset &saved, const Ruleset &draft, QWidget *parent);

private:
    void showDryRunRows(const Result<std::vector<DryRunRow>> &dryRunRows);

    ListModel<DryRunRow> *m_model;
    QLabel *m_summary;
    StatePane *m_pane;
    Job m_running;
};

} // namespace sandpiper
