#pragma once

#include "core/store/view_settings.h"
#include "views/sessions/sessions_model.h"

#include <QTableView>

namespace sandpiper {

/// The table of sessions: its columns, which are remembered, and a scroll position that holds while rows come and go.
class SessionsTable : public QObject
{
    Q_OBJECT

public:
    SessionsTable(LiveFleet &live, QObject *parent);

    [[nodiscard]] QTableView *view() const { return m_view; }
    [[nodiscard]] ShownSessions &sessions() const { return *m_sessions; }

    [[nodiscard]] std::vector<SessionKey> selected() const;
    [[nodiscard]] std::set<SessionKey> onScreen() const;

    /// A menu with a switch for each column.
    void fillColumnMenu(QMenu &menu);

    /// A service's own page has a choice of columns apart from the rest.
    void useColumnsFor(bool service);

private:
    void showColumns();
    [[nodiscard]] std::set<std::string> &hiddenColumns();
    void rememberColumns();
    void markPlace();
    void returnToPlace();

    LiveFleet &m_live;
    ViewSettings m_settings;
    bool m_isForService = false;
    ShownSessions *m_sessions;
    QTableView *m_view;
    QPersistentModelIndex m_topRow;
    Job m_loading;
};

} // namespace sandpiper
