#pragma once

#include "views/changes/marks_keeper.h"
#include "views/changes/review_state.h"
#include "views/common/widgets/notices.h"

namespace sandpiper {

/// What can be done with a review beyond reading it. Each action reports in one banner.
class ReviewActions : public QObject
{
    Q_OBJECT

public:
    ReviewActions(ReviewState &review, MarksKeeper &marks, Banner *report, QWidget *parent);

    /// These return why the action is not possible now, or an empty string.
    [[nodiscard]] QString whyNoTake() const;
    [[nodiscard]] QString whyNoRestore() const;

    void askToTake();
    void askToApply();
    void askToRestore(const std::set<std::string> &chosen);
    void askWhereToSavePatch(const std::set<std::string> &chosen);
    void revert(const Change &change, const std::string &hunk);
    void finishReview();
    void showCheckpoints();

private:
    using RequestMaker = std::function<Result<RestoreRequest>()>;

    void restore(const RequestMaker &makeRequest,
                 std::function<void(const RestoreRequest &, const RestoreReport &)> done);

    ReviewState &m_review;
    MarksKeeper &m_marks;
    FileAccess &m_access;
    Banner *m_report;
    QWidget *m_parent;
    Job m_saving;
    Job m_restoring;
    Job m_finishing;
};

} // namespace sandpiper
