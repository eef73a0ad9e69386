#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"

namespace sandpiper {

/// Lists the agents' calls that wait for approval, and shows the selected one in full with its possible answers.
class ApprovalsPage : public QWidget
{
    Q_OBJECT

public:
    explicit ApprovalsPage(LiveFleet &live);

Q_SIGNALS:
    void rulesRequested();

private:
    void refresh();
    void showChosen();
    void askForWords(Answer answer);
    void answer(const Approval &approval, const ApprovalReply &reply);

    /// Returns the selected call, or null if there is none.
    [[nodiscard]] const Approval *chosen() const;

    LiveFleet &m_live;
    ListModel<Approval> *m_model;
    QTableView *m_table;
    Banner *m_report;
    StatePane *m_pane;
    QLabel *m_question;
    QPlainTextEdit *m_target;
    QLabel *m_reason;
    std::map<Answer, QPushButton *> m_answers;
    QPushButton *m_denyWithReason;
    std::string m_shownId;
    std::set<std::string> m_answered; ///< Remembered until their askers have noticed the answer.
    QTimer m_clock;
    QTimer m_settling; ///< Runs after the choice has moved by itself, so that a late click does not answer another.
    Job m_answering;
};

} // namespace sandpiper
