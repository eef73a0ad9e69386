#pragma once

#include "core/model/approval.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

/// Asks for the words of an answer: the start of the commands to allow, or the reason for a denial.
class ReplyDialog : public FormDialog
{
    Q_OBJECT

public:
    /// `answer` is Prefix or Deny.
    ReplyDialog(Approval approval, Answer answer, QWidget *parent);

Q_SIGNALS:
    void replied(const sandpiper::ApprovalReply &reply);

private:
    void submit() override;

    Approval m_approval;
    Answer m_answer;
    QLineEdit *m_text;
};

} // namespace sandpiper
