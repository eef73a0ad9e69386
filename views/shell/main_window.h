#pragma once

#include "views/sessions/sessions_page.h"
#include "views/shell/sidebar.h"
#include "views/workspace/session_page.h"

#include <QMainWindow>

namespace sandpiper {

class ActivityView;
class ApprovalsPage;
class HostBand;
class PolicyPage;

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
    /// A session to open once it has been reported.
    struct Awaited
    {
        std::string host;
        std::string nameOrId;
        SessionPage::Tab tab = SessionPage::Overview;
        bool isComing = false; ///< Its host has just shown that it exists.
    };

    void goTo(const Place &place);
    void showPermissions();
    void announceOnDesktop();
    void comeForward();
    void showSettings();
    void openSession(const SessionKey &key);
    void closeSession(const SessionKey &key);
    void openAwaited();
    void askHostFor(const Awaited &wanted);
    void editHost(const std::string &name);
    void showSidebarMenu(const Place &place, const QPoint &onScreen);
    void showCommands();
    void addShortcuts();

    void refresh();
    void showProblems();
    [[nodiscard]] SessionPage *pageOf(const SessionKey &key) const;

    LiveFleet &m_live;
    Theme &m_theme;
    LayoutMemory &m_memory;
    Place m_here;
    std::optional<Awaited> m_awaited;

    Sidebar *m_sidebar;
    HostBand *m_hostBand;
    Banner *m_problems;
    Banner *m_notice;
    QStackedWidget *m_pages;
    SessionsPage *m_sessions;
    ActivityView *m_activity = nullptr;   ///< Made when first shown.
    ApprovalsPage *m_approvals = nullptr; ///< Likewise.
    PolicyPage *m_policy = nullptr;       ///< Likewise.
    std::vector<SessionPage *> m_open;
    QLabel *m_health;
    Throttle m_refreshing;
    QTimer m_clock;
    Job m_finding;
};

} // namespace sandpiper
