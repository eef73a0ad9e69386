#pragma once

#include "views/common/async/byte_feed.h"
#include "views/common/fleet/session_tab.h"
#include "views/common/widgets/notices.h"
#include "views/terminal/log_view.h"

namespace sandpiper {

/// Shows what the session's main program writes, followed live.
class LogsTab : public SessionTab
{
    Q_OBJECT

public:
    LogsTab(LiveFleet &live, SessionKey key);

private:
    void sessionChanged() override;
    void read();
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> sessionToRead() const;
    void showEnding(const Result<void> &ending);
    void showState();
    void find(bool backwards);

    LogView m_log;
    QWidget *m_tools;
    QLineEdit *m_search;
    QLabel *m_matches;
    ElidedLabel *m_state;
    QPushButton *m_follow;
    Banner *m_problem;
    StatePane *m_pane;
    bool m_complete = false;              ///< All that the session wrote before it stopped has been read.
    std::optional<Timestamp> m_readSince; ///< When the run that is being read had started.
    ByteFeed m_feed;
    Job m_reading;
};

} // namespace sandpiper
