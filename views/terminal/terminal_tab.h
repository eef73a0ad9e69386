#pragma once

#include "core/store/terminal_settings.h"
#include "views/terminal/shell_pane.h"
#include "views/terminal/terminal_search.h"

class QTabBar;

namespace sandpiper {

/// A session's terminals, each under a tab of its own, with what they share: finding, saving, the font and the limit.
class TerminalTab : public SessionTab
{
    Q_OBJECT

public:
    TerminalTab(LiveFleet &live, SessionKey key);

private:
    void sessionChanged() override;
    void addShell(const ShellChoice &choice, bool opensAtOnce = true);
    void askForShell();
    void closeShell(ShellPane *pane);
    void showShell(int place);
    void showMenu();
    void askWhereToSaveText();
    void zoom(int steps);
    void change(int TerminalSettings::*setting, int value);
    void applySettings();
    [[nodiscard]] ShellPane *paneAt(int place) const;

    QTabBar *m_tabBar;
    QToolButton *m_add;
    QToolButton *m_more;
    TerminalSearch *m_search;
    Banner *m_report;
    QStackedWidget *m_panes;
    int m_opened = 0;
    TerminalSettings m_settings;
    Job m_loading;
    Job m_storing;
    Job m_saving;
};

} // namespace sandpiper
