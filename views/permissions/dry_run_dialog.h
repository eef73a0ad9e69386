#pragma once

#include "core/permissions/dry_run.h"
#include "views/common/list_model.h"
#include "views/common/live_fleet.h"
#include "views/common/notices.h"
#include "views/common/tool_dialog.h"

namespace sandpiper {

/// What a draft would have decided for the agents' calls that are on record, beside what the saved rules would.
class DryRunDialog : public ToolDialog
{
    Q_OBJECT

public:
    /// With no `host`, the activity of all.
    DryRunDialog(LiveFleet &live, const std::string &host, const Ruleset &saved, const Ruleset &draft, QWidget *parent);

private:
    void showRehearsals(const Result<std::vector<Rehearsal>> &rehearsals);

    ListModel<Rehearsal> *m_model;
    QLabel *m_summary;
    StatePane *m_pane;
    Job m_running;
};

} // namespace sandpiper
