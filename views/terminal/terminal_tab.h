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

    /// Returns what closing the page would end, as sentences. Kept terminals go on, and so are not among them.
    [[nodiscard]] QStringList losses() const;

    /// Pastes into the agent's terminal, or else the current one. See TerminalView::pasteUnsent().
    void pasteUnsent(std::string text);

private:
    void sessionChanged() override;
    void findKeptTerminals();
    void adopt(const std::vector<KeptTerminal> &terminals);
    ShellPane *addShell(const ShellChoice &choice, bool opensAtOnce = true);
    void addPane(ShellPane *pane, const QString &title);
    void askForShell();
    void askToEnd(ShellPane *pane);
    void endKept(ShellPane *pane);
    void closeShell(ShellPane *pane);
    [[nodiscard]] bool keepsTerminals() const;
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
    std::string m_toPaste;              ///< It waits until the terminals are known.
    ShellPane *m_placeholder = nullptr; ///< The first pane, until it is known whether there are terminals to join.
    std::shared_ptr<const Work> m_work; ///< As it was when they were last looked for.
    TerminalSettings m_settings;
    Job m_loading;
    Job m_storing;
    Job m_saving;
    Job m_finding;
    Job m_ending;
};

} // namespace sandpiper
