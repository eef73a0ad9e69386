#include "views/approvals/reply_dialog.h"

#include "core/permissions/grants.h"
#include "views/common/words.h"

namespace sandpiper {

ReplyDialog::ReplyDialog(Approval approval, Answer answer, QWidget *parent)
    : FormDialog(answer == Answer::Deny ? tr("Deny with a reason") : tr("Allow similar commands"),
                 answer == Answer::Deny ? tr("Deny") : tr("Allow in this session"), parent)
    , m_approval(std::move(approval))
    , m_answer(answer)
    , m_text(makeField("replyText", answer == Answer::Deny ? tr("Reason") : tr("Start of the commands")))
{
    auto *session = new ElidedLabel("muted");
    session->setLine(shown(m_approval.host + "/" + m_approval.session));
    addField(tr("Session"), session);
    addField(answer == Answer::Deny ? tr("&Reason") : tr("&Starting with"), m_text);
    addWideField(
        makeParagraph(answer == Answer::Deny
                          ? tr("The agent is told your reason, so you can say what it should do instead.")
                          : tr("The waiting command runs now. Later commands that start with these words run without "
                               "asking, but a second command after “;”, “&&” or “|” needs its own approval."),
                      "muted"));
    if (answer == Answer::Prefix)
        m_text->setText(shown(m_approval.prefix));
    m_text->setFocus();
}

void ReplyDialog::submit()
{
    const ApprovalReply reply(m_answer, m_text->text().trimmed().toStdString());
    if (const Result<void> fits = checkReply(reply, m_approval); !fits) {
        showOutcome(shown(fits.error()), Tone::Bad);
        return;
    }
    accept();
    Q_EMIT replied(reply);
}

} // namespace sandpiper
