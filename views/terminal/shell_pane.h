#pragma once

#include "core/keeper/protocol.h"
#include "core/model/sessions/work.h"
#include "views/common/fleet/session_tab.h"
#include "views/common/widgets/notices.h"
#include "views/terminal/terminal_link.h"

#include <atomic>

namespace sandpiper {

class TerminalView;

/// One terminal of the session, with a shell or an agent in it. It opens when it is first shown on a running session,
/// and leaves its text behind when it ends. Where the host keeps terminals, destroying the pane only detaches. It never
/// starts a session by itself.
class ShellPane : public SessionTab
{
    Q_OBJECT

public:
    /// Makes a pane for a new shell.
    ShellPane(LiveFleet &live, SessionKey key, ShellChoice choice, bool opensAtOnce);

    /// Makes a pane that joins a kept terminal.
    ShellPane(LiveFleet &live, SessionKey key, const KeptTerminal &terminal);

    [[nodiscard]] TerminalView *view() const { return m_view; }

    /// Returns the number of the kept terminal that the pane shows, or zero.
    [[nodiscard]] int number() const { return *m_number; }

    /// Returns whether it is starting a kept terminal whose number is not known yet.
    [[nodiscard]] bool isStarting() const { return m_isKept && m_link.isOpen() && number() == 0; }

    /// Returns whether destroying the pane would end a program, as far as the screen shows.
    [[nodiscard]] bool wouldEndProgram() const;

    /// Shows nothing until openWhenAble().
    void showLoading();
    void openWhenAble();

    [[nodiscard]] bool runsAgent() const { return !m_agent.isEmpty(); }

    /// Works like TerminalView::pasteUnsent(), as soon as the terminal is open.
    void pasteUnsent(std::string text);

private:
    void sessionChanged() override;
    void send(const QByteArray &bytes);
    void join();
    void start();
    void showView();
    void connectTo(TerminalLink::Opener opener);
    void showEnding(const TerminalLink::Ending &ending);
    void showIdle();
    [[nodiscard]] keeper::Viewer viewer() const;
    [[nodiscard]] QString lastCharacterBeforeCursor() const;

    ShellChoice m_choice;
    QString m_agent; ///< Its title. Empty for a shell.
    std::string m_toPaste;
    TerminalView *m_view;
    Banner *m_state;
    StatePane *m_pane;
    TerminalLink m_link;
    std::shared_ptr<std::atomic<int>> m_number = std::make_shared<std::atomic<int>>();
    bool m_isKept = false;
    bool m_isLoading = false;
    bool m_joinsWhenAble = false;
    bool m_opensWhenAble;
    bool m_hasText = false;
    bool m_hasEnteredCommand = false;
    QString m_promptEnd;                        ///< Such as "$", from when the first key was typed.
    std::optional<Error> m_failure;             ///< Why the last shell did not open.
    QString m_ending = tr("No shell is open."); ///< Or how the last one ended.
};

} // namespace sandpiper
