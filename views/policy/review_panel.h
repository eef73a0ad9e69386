#pragma once

#include "views/common/widgets/widgets.h"
#include "views/policy/policy_draft.h"

namespace sandpiper {

/// Shows, beside the form, what the draft changes, whom it affects, and what came of applying it.
class ReviewPanel : public QFrame
{
    Q_OBJECT

public:
    ReviewPanel();

    /// `whyNotNow` is empty if the draft could be sent.
    void showDraft(const PolicyDraft &draft, const std::vector<SessionInfo> &sessions, const QString &hostTitle,
                   const QString &whyNotNow);
    void showOutcome(const QString &text, Tone tone);

Q_SIGNALS:
    void applyRequested();
    void discardRequested();

private:
    QLabel *m_heading;
    QLabel *m_outcome;
    QLabel *m_changes;
    QLabel *m_refusals;
    QLabel *m_warnings;
    QLabel *m_effects;
    QPushButton *m_discard;
    QPushButton *m_apply;
};

} // namespace sandpiper
