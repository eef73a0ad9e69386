#pragma once

#include "views/changes/review_state.h"
#include "views/common/fleet/session_tab.h"

namespace sandpiper {

class ChangeTree;
class FileReview;
class HelperPodOffer;
class MarksKeeper;
class ReviewActions;

/// Shows a session's work for review, and the ways to take it home or to take it back.
class ChangesTab : public SessionTab
{
    Q_OBJECT

public:
    ChangesTab(LiveFleet &live, SessionKey key, ReviewState &review);

Q_SIGNALS:
    void fileRequested(const std::string &file);
    void pasteRequested(const std::string &text);

protected:
    void showEvent(QShowEvent *event) override;

private:
    void sessionChanged() override;

    void addKeys();
    void followCommands();
    void followRecorder();
    void showComparing();
    void showFindings();
    void showFailure(const Error &error);
    void showSource();
    void showHistory();
    void showTotals();
    void noticeAllViewed();
    void showFileMenu(const QPoint &place);
    void showMoreMenu();
    void showNotesMenu();
    void revealCurrent();

    ReviewState &m_review;
    FileAccess &m_access;
    MarksKeeper *m_marks;
    Banner *m_source;
    Banner *m_history;
    Banner *m_commit;
    Banner *m_report;
    Banner *m_depth;
    ElidedLabel *m_totals;
    QPushButton *m_notes;
    QToolButton *m_more;
    QPushButton *m_take;
    ChangeTree *m_tree;
    FileReview *m_file;
    StatePane *m_pane;
    ReviewActions *m_actions;
    HelperPodOffer *m_helperPod;
    bool m_ignoresWhitespace = false;
    std::int64_t m_commandRevision = 0;
    Throttle m_following;
    Job m_noticing;
    int m_recordedCheckpoint = 0;
};

} // namespace sandpiper
