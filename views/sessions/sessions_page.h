#pragma once

#include "views/operations/summary_strip.h"
#include "views/policy/drift_notices.h"
#include "views/sessions/capacity_cards.h"
#include "views/sessions/filter_field.h"
#include "views/sessions/host_notices.h"
#include "views/sessions/session_tabs.h"
#include "views/sessions/sessions_footer.h"
#include "views/workspace/session_page.h"

namespace sandpiper {

class Welcome;

/// Shows the sessions of every host, or of one: totals, filter, table and what can be done to the selection.
class SessionsPage : public QWidget
{
    Q_OBJECT

public:
    SessionsPage(LiveFleet &live, LayoutMemory &memory, SummarySource &summary);

    /// Shows one host, or every host if the name is empty.
    void showHost(const std::string &name);
    void askForNewSandbox();
    void askToRunAgent();
    /// Searches the files of the selected sessions, or else of all that are listed.
    void askToSearchFiles();

    [[nodiscard]] bool showsAllContainers() const;
    [[nodiscard]] SessionsTable &table() { return m_table; }

Q_SIGNALS:
    void openRequested(const sandpiper::SessionKey &key);
    void created(const sandpiper::SessionKey &key);
    void found(const sandpiper::SessionKey &key);
    void editHostRequested(const std::string &name);
    void tabRequested(const sandpiper::SessionKey &key, sandpiper::SessionPage::Tab tab);
    void forkRequested(const sandpiper::SessionKey &key);
    void fileRequested(const sandpiper::SessionKey &key, const std::string &file, std::uint64_t line);
    void summaryRequested(sandpiper::SummaryPart part);
    void alertsRequested();
    void approvalsRequested();
    void scopeChanged();

protected:
    void showEvent(QShowEvent *event) override;

private:
    void buildLayout();
    void addRowKeys();
    void openTab(SessionPage::Tab tab);
    void answer(const Approval &approval, std::optional<Answer> given);
    void applyFilter();
    void refresh();
    void followRows();
    void tick();
    void showHostState();
    void showCapacity();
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
    FilterField *m_filter;
    QComboBox *m_scope;
    QPushButton *m_new;
    QPushButton *m_run;
    SummaryStrip *m_strip;
    CapacityCards *m_cards = nullptr; ///< Made when first shown.
    SessionTabs *m_tabs;
    DriftNotices *m_drift;
    HostNotices *m_hostNotices;
    Banner *m_filterProblem;
    StatePane *m_pane;
    Welcome *m_welcome = nullptr; ///< Made when first shown.
    SessionActions *m_actions;
    SessionsFooter *m_footer;
    Throttle m_refreshing;
    QTimer m_clock;
    Job m_creating;
    std::list<Job> m_answering;
};

} // namespace sandpiper
