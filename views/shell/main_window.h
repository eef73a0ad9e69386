#pragma once

#include "views/sessions/sessions_page.h"
#include "views/shell/page_memory.h"
#include "views/shell/session_finder.h"
#include "views/shell/sidebar.h"
#include "views/team/team_link.h"

#include <QMainWindow>

namespace sandpiper {

class ActivityView;
class AlertsPage;
class ApprovalsPage;
class HostBand;
class PolicyPage;
class SummaryPage;
class UsagePage;

/// The sidebar, and whichever page it points to.
class MainWindow : public QMainWindow
{
    Q_OBJECT

public:
    MainWindow(LiveFleet &live, Theme &theme, LayoutMemory &memory);
    ~MainWindow() override;

    /// Opens HOST/SESSION as soon as that host has answered, or says why not.
    void openAddress(const std::string &address);

protected:
    void closeEvent(QCloseEvent *event) override;

private:
    void goTo(const Place &place);
    /// Returns the page of Alerts, Summary or Usage, which is made when it is first needed.
    [[nodiscard]] QWidget *operatorPage(Place::Kind kind);
    void followSessionsPage();
    void showPermissions();
    void announceOnDesktop();
    void goToSubject(const SessionKey &subject);
    void showRecordOf(const SessionKey &session);
    void quitAfterExplaining();
    void showHostBand();
    void comeForward();
    void showSettings();
    void showTeamNotice();
    SessionPage *addPage(const SessionKey &key, const std::string &name = {});
    void openRecord(const SessionKey &key, const std::string &name);
    void reopenPages();
    void openSession(const SessionKey &key);
    void closeSession(const SessionKey &key);
    void openWhatIsFound();
    void editHost(const std::string &name);
    void showSidebarMenu(const Place &place, const QPoint &onScreen);
    void showCommands();
    void addShortcuts();

    void refresh();
    void showProblems();
    [[nodiscard]] bool mustExplainRecorder() const;
    [[nodiscard]] SessionPage *pageOf(const SessionKey &key) const;

    LiveFleet &m_live;
    Theme &m_theme;
    LayoutMemory &m_memory;
    Place m_here;
    SessionFinder m_finder;
    PageMemory m_pageMemory;
    SummarySource m_summarySource;
    TeamLink m_team;
    bool m_hasMoved = false; ///< The user has chosen a page, so no remembered one is brought to the front.

    Sidebar *m_sidebar;
    HostBand *m_hostBand;
    Banner *m_problems;
    Banner *m_notice;
    Banner *m_teamNotice;
    QStackedWidget *m_pages;
    SessionsPage *m_sessions;
    ActivityView *m_activity = nullptr;   ///< Made when first shown.
    ApprovalsPage *m_approvals = nullptr; ///< Made when first shown.
    PolicyPage *m_policy = nullptr;       ///< Made when first shown.
    AlertsPage *m_alerts = nullptr;
    SummaryPage *m_summary = nullptr;
    UsagePage *m_usage = nullptr;
    std::vector<SessionPage *> m_open;
    QLabel *m_health;
    Throttle m_refreshing;
    QTimer m_clock;
};

} // namespace sandpiper
