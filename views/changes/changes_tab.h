#pragma once

#include "views/changes/review_state.h"
#include "views/common/fleet/session_tab.h"

namespace sandpiper {

class ChangeList;
class ChangeView;
class VersionChoice;

/// Shows what differs between two states of a session's workspace, and the ways to keep it or to take it back.
class ChangesTab : public SessionTab
{
    Q_OBJECT

public:
    ChangesTab(LiveFleet &live, SessionKey key, ReviewState &review);

Q_SIGNALS:
    void fileRequested(const std::string &file);

protected:
    void showEvent(QShowEvent *event) override;

private:
    void sessionChanged() override;

    void followCommands();
    void followRecorder();
    void showCauses(const Change *change);
    void showComparing();
    void showFindings();
    void showFailure(const Error &error);
    void showChosen();
    void showSource();
    void showMenu(const QPoint &place);
    void showCheckpoints();

    void takeCheckpoint();
    void askToTakeCommits();
    void askToRestore(const std::set<std::string> &chosen);
    void askWhereToSavePatch(const std::set<std::string> &chosen);
    void revealCurrent();

    [[nodiscard]] const Comparison *comparison() const;
    [[nodiscard]] QString whyNoRestore() const;

    ReviewState &m_review;
    FileAccess &m_access;
    VersionChoice *m_since;
    VersionChoice *m_until;
    ElidedLabel *m_progress;
    QPushButton *m_restoreAll;
    QPushButton *m_restore;
    QPushButton *m_savePatch;
    ElidedLabel *m_name;
    Banner *m_source;
    Banner *m_commits;
    Banner *m_report;
    Banner *m_depth;
    Banner *m_causes;
    ChangeList *m_list;
    ChangeView *m_view;
    StatePane *m_pane;
    std::int64_t m_commandRevision = 0;
    Throttle m_following;
    Job m_checkpointing;
    Job m_saving;
    Job m_findingCauses;
    Job m_noticing;
    int m_recordedCheckpoint = 0;
};

} // namespace sandpiper
