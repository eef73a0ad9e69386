#pragma once

#include "views/common/fleet/session_tab.h"
#include "views/common/widgets/notices.h"
#include "views/terminal/terminal_link.h"

namespace sandpiper {

class TerminalView;

/// A shell in the session. It opens when it is first shown on a running session, lives on while the operator
/// looks elsewhere, and leaves its text behind when it ends. It never starts a session by itself.
class ShellPane : public SessionTab
{
    Q_OBJECT

public:
    ShellPane(LiveFleet &live, SessionKey key, ShellChoice choice, bool opensAtOnce);

    [[nodiscard]] TerminalView *view() const { return m_view; }

private:
    void sessionChanged() override;
    void openShell();
    void showEnding(const TerminalLink::Ending &ending);
    void showIdle();
    [[nodiscard]] TerminalSize gridSize() const;

    ShellChoice m_choice;
    TerminalView *m_view;
    Banner *m_state;
    StatePane *m_pane;
    TerminalLink m_link;
    bool m_opensWhenAble;
    bool m_hasText = false;
    std::optional<Error> m_failure;             ///< Why the last shell did not open.
    QString m_ending = tr("No shell is open."); ///< Or how the last one ended.
};

} // namespace sandpiper
