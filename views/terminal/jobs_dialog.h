#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"
#include "views/common/widgets/tool_dialog.h"
#include "views/terminal/log_view.h"

namespace sandpiper {

/// Shows a session's background commands: to start, to follow and to kill.
class JobsDialog : public ToolDialog
{
    Q_OBJECT

public:
    JobsDialog(LiveFleet &live, SessionKey key, QWidget *parent);

private:
    /// The jobs, and the selected job's new output.
    struct News
    {
        std::vector<BackgroundJob> jobs;
        std::string output;
    };

    [[nodiscard]] const BackgroundJob *current() const;
    void noticeRestart();
    void look();
    void showNews(const Result<News> &news);
    void showSelection();
    void start();
    void kill();
    void showOutcome(const Result<void> &outcome);

    LiveFleet &m_live;
    SessionKey m_key;
    QLineEdit *m_command;
    QPushButton *m_start;
    QPushButton *m_kill;
    ListModel<BackgroundJob> *m_model;
    QTableView *m_table;
    LogView m_output;
    StatePane *m_pane;
    QLabel *m_outcome;
    int m_shown = 0;       ///< The job whose output is on view.
    int m_justStarted = 0; ///< To be selected once it is listed.
    std::uint64_t m_offset = 0;
    std::optional<Timestamp> m_stateSince;
    QTimer m_nextLook;
    Job m_looking;
    Job m_starting;
    Job m_killing;
};

} // namespace sandpiper
