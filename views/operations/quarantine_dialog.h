#pragma once

#include "core/review/quarantine.h"
#include "views/common/async/job.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/tool_dialog.h"

namespace sandpiper {

/// Says what a quarantine will do to a session, then does it and says what came of each step.
class QuarantineDialog : public ToolDialog
{
    Q_OBJECT

public:
    QuarantineDialog(LiveFleet &live, std::shared_ptr<SessionHandle> session, QWidget *parent);

    /// While work is under way, this asks before it gives up.
    void reject() override;

private:
    void carryOut();
    void showResult(const Result<std::vector<QuarantineStep>> &steps);

    LiveFleet &m_live;
    std::shared_ptr<SessionHandle> m_session;
    std::string m_folder;
    bool m_isOver = false;
    ListModel<QuarantineStep> *m_model;
    QLabel *m_outcome;
    QPushButton *m_confirm;
    Job m_working;
};

} // namespace sandpiper
