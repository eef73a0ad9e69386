#pragma once

#include "views/changes/review_state.h"

#include <QListView>

namespace sandpiper {

struct ChangeRow
{
    enum Kind { Heading, OneChange, Outside, NotCompared };

    Kind kind = Heading;
    QString text;
    Tone tone = Tone::Muted;
    const Change *change = nullptr;
};

/// Lists the changes of a comparison, with those that could run code first. The last rows stand for what the comparison
/// does not cover.
class ChangeList : public QListView
{
    Q_OBJECT

public:
    static constexpr size_t maxListed = 20'000;

    ChangeList();

    /// Shows the findings. The selection is kept if possible, and otherwise moves to the first row.
    void showFindings(std::shared_ptr<const ReviewState::Findings> findings);

    /// Returns the current row, or null if there is none.
    [[nodiscard]] const ChangeRow *current() const;

    /// Returns the selected paths, including both names of a renamed file.
    [[nodiscard]] std::set<std::string> chosenPaths() const;

Q_SIGNALS:
    void chosenChanged();

private:
    std::shared_ptr<const ReviewState::Findings> m_findings; ///< The rows point into it.
    ListModel<ChangeRow> *m_model;
};

} // namespace sandpiper
