#pragma once

#include "core/assurance/finding.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"
#include "views/common/widgets/tool_dialog.h"

namespace sandpiper {

[[nodiscard]] Cell cellOf(Finding::Outcome outcome);

/// Measures whether a sandbox is contained, and reports each property with its evidence, worst first.
class VerifyDialog : public ToolDialog
{
    Q_OBJECT

public:
    /// With `known` findings it does not measure until asked.
    VerifyDialog(LiveFleet &live, SessionKey key, QWidget *parent, std::vector<Finding> known = {});

Q_SIGNALS:
    void measured(const std::vector<sandpiper::Finding> &findings);

private:
    void measure();
    void showFindings(Result<std::vector<Finding>> findings);
    void askWhereToSaveReport();

    LiveFleet &m_live;
    SessionKey m_key;
    QLabel *m_verdict;
    ListModel<Finding> *m_model;
    StatePane *m_pane;
    QPushButton *m_again;
    QPushButton *m_save;
    ElidedLabel *m_saved;
    Job m_measuring;
    Job m_saving;
};

} // namespace sandpiper
