#pragma once

#include "views/sessions/session_actions.h"
#include "views/sessions/sessions_table.h"
#include "views/sessions/summary_cards.h"

namespace sandpiper {

/// The sessions of every host, or of one: totals, filter, table and what can be done to the selection.
class SessionsPage : public QWidget
{
    Q_OBJECT

public:
    explicit SessionsPage(LiveFleet &live);

    /// An empty name shows every host.
    void showHost(const std::string &name);
    void askForNewSandbox();

    [[nodiscard]] bool showsAllContainers() const;
    [[nodiscard]] std::set<SessionKey> onScreen() const { return m_table.onScreen(); }

Q_SIGNALS:
    void openRequested(const sandpiper::SessionKey &key);
    void created(const sandpiper::SessionKey &key);
    void found(const sandpiper::SessionKey &key);
    void editHostRequested(const std::string &name);
    void scopeChanged();

protected:
    void showEvent(QShowEvent *event) override;

private:
    void buildLayout();
    void applyFilter();
    void refresh();
    void tick();
    void showHostState();
    [[nodiscard]] Offer offerToReconnect();
    void showEmptyState(size_t inScope, size_t otherContainers);
    void showSelection();
    void showMenu(const QPoint &place);
    void createAtOnce();

    [[nodiscard]] const std::string &hostName() const { return m_table.sessions().choice().host; }

    LiveFleet &m_live;
    SessionsTable m_table;
    ElidedLabel *m_title;
    ElidedLabel *m_address;
    QPushButton *m_editHost;
    QToolButton *m_hostTools;
    QPushButton *m_openById;
    QLineEdit *m_filter;
    QComboBox *m_scope;
    QPushButton *m_new;
    SummaryCards *m_cards;
    Banner *m_hostState;
    Banner *m_caution;
    Banner *m_hostNote;
    Banner *m_filterProblem;
    Banner *m_report;
    StatePane *m_pane;
    ElidedLabel *m_tally;
    std::map<Ability, QPushButton *> m_actionButtons;
    SessionActions *m_actions;
    QTimer m_refreshSoon;
    QTimer m_clock;
    Job m_creating;
};

} // namespace sandpiper
