#pragma once

#include "views/changes/change_view.h"
#include "views/changes/marks_keeper.h"

namespace sandpiper {

/// The right half of a review: one changed file, with what the reviewer decides about it.
class FileReview : public QWidget
{
    Q_OBJECT

public:
    FileReview(ReviewState &review, MarksKeeper &marks);

    /// Shows a change or else a group, of the review's present findings. Both may be null.
    void showChosen(const ChangeItem *item, const ChangeGroup *group);

    [[nodiscard]] ChangeView &view() const { return *m_view; }

    void toggleTaken();
    void toggleViewed();

Q_SIGNALS:
    void revertRequested(const sandpiper::Change &change, const std::string &hunk);

private:
    void showGroup(const ChangeGroup *group);
    void showCauses();
    void showMarks();
    void toggleHunk(const std::string &id);
    void askForNote(int line, bool isDeleted);

    [[nodiscard]] bool offersTaking() const;
    [[nodiscard]] bool hasSingleHunks() const;
    [[nodiscard]] bool isChoiceOutdated() const;
    [[nodiscard]] std::set<std::string> hunksLeftOut() const;
    /// Returns the line that a note is about now, from zero, or nullopt if it is not in what is shown.
    [[nodiscard]] std::optional<int> lineOf(const LineNote &note) const;

    ReviewState &m_review;
    MarksKeeper &m_marks;
    std::shared_ptr<const ReviewState::Findings> m_findings;
    const ChangeItem *m_item = nullptr; ///< It points into the findings.
    ElidedLabel *m_name;
    ElidedLabel *m_causes;
    QCheckBox *m_taken;
    QCheckBox *m_viewed;
    Banner *m_outdated;
    ChangeView *m_view;
    Job m_findingCauses;
};

} // namespace sandpiper
