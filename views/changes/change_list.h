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

/// The changes of a comparison, those that could run first, and last a row each for what lies beyond it.
class ChangeList : public QListView
{
    Q_OBJECT

public:
    static constexpr size_t maxListed = 20'000;

    ChangeList();

    /// The selection is kept where it can be, and otherwise goes to the first row.
    void showFindings(std::shared_ptr<const ReviewState::Findings> findings);

    /// Null if there is none.
    [[nodiscard]] const ChangeRow *current() const;

    /// Both names of a renamed file are among them.
    [[nodiscard]] std::set<std::string> chosenPaths() const;

Q_SIGNALS:
    void chosenChanged();

private:
    std::shared_ptr<const ReviewState::Findings> m_findings; ///< The rows point into it.
    ListModel<ChangeRow> *m_model;
};

} // namespace sandpiper
