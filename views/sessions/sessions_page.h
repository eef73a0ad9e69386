#pragma once

#include "views/sessions/host_notices.h"
#include "views/sessions/sessions_footer.h"
#include "views/sessions/summary_cards.h"

namespace sandpiper {

class Welcome;

/// Shows the sessions of every host, or of one: totals, filter, table and what can be done to the selection.
class SessionsPage : public QWidget
{
    Q_OBJECT

public:
    SessionsPage(LiveFleet &live, LayoutMemory &memory);

    /// Shows one host, or every host if the name is empty.
    void showHost(const std::string &name);
    void askForNewSandbox();
    void askToRunAgent();

    [[nodiscard]] bool showsAllContainers() const;
    [[nodiscard]] SessionsTable &table() { return m_table; }

Q_SIGNALS:
    void openRequested(const sandpiper::SessionKey &key);
    void created(const sandpiper::SessionKey &key);
    void found(const sandpiper::SessionKey &key);
    void editHostRequested(const std::string &name);
    void alertChosen(const sandpiper::Alert &alert);
    void scopeChanged();

protected:
    void showEvent(QShowEvent *event) override;

private:
    void buildLayout();
    void applyFilter();
    void refresh();
    void followRows();
    void tick();
    void showHostState();
    void showWelcome(bool isDue);
    void showEmptyState(size_t inScope, size_t otherContainers);
    void showMenu(const QPoint &place);
    void createAtOnce();

    [[nodiscard]] const std::string &hostName() const { return m_table.sessions().choice().host; }

    LiveFleet &m_live;
    LayoutMemory &m_memory;
    Banner *m_report;
    SessionsTable m_table;
    ElidedLabel *m_title;
    ElidedLabel *m_address;
    QPushButton *m_editHost;
    QToolButton *m_hostTools;
    QLineEdit *m_filter;
    QComboBox *m_scope;
    QPushButton *m_new;
    QPushButton *m_run;
    SummaryCards *m_cards;
    HostNotices *m_hostNotices;
    Banner *m_filterProblem;
    StatePane *m_pane;
    Welcome *m_welcome = nullptr; ///< Made when first shown.
    SessionActions *m_actions;
    SessionsFooter *m_footer;
    Throttle m_refreshing;
    QTimer m_clock;
    Job m_creating;
};

} // namespace sandpiper
