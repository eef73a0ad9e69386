#pragma once

#include "core/workspace/command_console.h"
#include "views/common/fleet/session_tab.h"
#include "views/common/widgets/notices.h"
#include "views/terminal/console_line.h"
#include "views/terminal/log_view.h"

namespace sandpiper {

/// Stands in for a terminal where a host only runs single commands. It sends nothing until a line is entered.
class ConsoleTab : public SessionTab
{
    Q_OBJECT

public:
    ConsoleTab(LiveFleet &live, SessionKey key);
    ~ConsoleTab() override;

protected:
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    void sessionChanged() override;
    void takeLine();
    void runNextLine();
    void interrupt();
    void showReply(const ConsoleReply &reply);
    void showPrompt();

    std::string m_folder;  ///< Empty for the session's own.
    QStringList m_waiting; ///< Entered while another was running.
    std::stop_source m_interrupt;
    Deadline m_began;

    Banner *m_state;
    LogView *m_output;
    ElidedLabel *m_prompt;
    ConsoleLine *m_line;
    QPushButton *m_stop;
    QTimer m_clock;
    Job m_running;
};

} // namespace sandpiper
