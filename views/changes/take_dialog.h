#pragma once

#include "core/review/take.h"
#include "views/common/async/job.h"
#include "views/common/widgets/form_dialog.h"

class QLineEdit;

namespace sandpiper {

/// Brings a sandbox's commits into the user's repository as a branch.
class TakeDialog : public FormDialog
{
    Q_OBJECT

public:
    TakeDialog(Workers &workers, std::shared_ptr<SessionHandle> session, QWidget *parent);

private:
    void submit() override;
    void showTaken(const Result<std::vector<TakenBranch>> &taken);

    std::shared_ptr<SessionHandle> m_session;
    QLineEdit *m_branch;
    QLineEdit *m_into;
    Job m_taking;
};

} // namespace sandpiper
