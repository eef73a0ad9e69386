#pragma once

#include "core/review/review.h"

#include <QString>

namespace sandpiper {

struct ChangeItem
{
    const Change *change = nullptr;
    QString name; ///< As it is shown in its group.
    QString path;
    std::string mark;        ///< See ReviewMarks::markOf().
    bool isOptional = false; ///< See Review::isOptional().
};

struct ChangeGroup
{
    /// In the order in which they are shown.
    enum Kind { Flagged, History, Folder, Loose, LockFiles, Earlier, Ignored, Dependencies, Outside, NotCompared };

    Kind kind = Loose; ///< The items of this kind are shown without a heading.
    QString title;
    std::vector<ChangeItem> items;

    /// Returns whether it is folded at first, and left out of the totals.
    [[nodiscard]] bool isAside() const { return kind >= Earlier; }
};

constexpr size_t maxListedChanges = 100'000;

/// Sorts a comparison's changes into what a reviewer should read first, by folder, and last. `review` may be null.
[[nodiscard]] std::vector<ChangeGroup> groupsOf(const Comparison &comparison, const Review *review);

} // namespace sandpiper
