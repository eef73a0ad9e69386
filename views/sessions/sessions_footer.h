#pragma once

#include "views/sessions/session_actions.h"
#include "views/sessions/sessions_table.h"

namespace sandpiper {

/// The footer of the sessions table, with its tally, what can be done to the selection, and the table's own menus.
class SessionsFooter : public QWidget
{
    Q_OBJECT

public:
    SessionsFooter(SessionsTable &table, SessionActions &actions);

    /// `filteredOut` counts the sessions that the filter hides, and `otherContainers` those that no agent started.
    void refresh(size_t filteredOut, size_t otherContainers);
    void offerToFindClosed(bool isOffered);

Q_SIGNALS:
    void findClosedRequested();
    void reviewRequested();
    void terminalRequested();

private:
    void showActions(const std::vector<const SessionRow *> &selected);

    SessionsTable &m_table;
    SessionActions &m_actions;
    ElidedLabel *m_tally;
    QPushButton *m_findClosed;
    QPushButton *m_review;
    QPushButton *m_terminal;
    QPushButton *m_columnsButton;
    std::map<Ability, QPushButton *> m_actionButtons;
};

} // namespace sandpiper
