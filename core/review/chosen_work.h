#pragma once

#include "core/review/review.h"
#include "core/review/review_store.h"

namespace sandpiper {

/// One path of the work. A rename is two: one that goes, and one that comes.
struct WorkFile
{
    std::string file;
    const TreeItem *before = nullptr; ///< For the new name of a rename, this has the old one.
    const TreeItem *after = nullptr;  ///< Null if no file or link is there any more.
    std::set<std::string> leftOutHunks;
    bool isMovedAway = false;
    bool isPicked = false; ///< It was ticked or named, so no ignore rule keeps it out.
};

/// The part of a review's work that is to be taken. It points into the review.
struct ChosenWork
{
    static constexpr std::uint64_t maxFileSize = gibibyte;

    std::vector<WorkFile> files;
    std::set<std::string> leftOut;  ///< Files that were left out by hand.
    std::set<std::string> notAsked; ///< Files that are not among the named paths, or that nobody chose.
    size_t leftOutHunks = 0;
    size_t lostChoices = 0;            ///< See Choice::countLostAmong().
    std::vector<std::string> optional; ///< The ignored or earlier files that nobody chose.
    std::vector<Omission> omissions;   ///< What was chosen and cannot be taken.
    bool isWhole = true;               ///< Nothing was left out by hand, so the sandbox's commits can go as they are.
    bool isOfSomePaths = false;        ///< Some changes are not among the named paths.

    /// If there are `paths`, only what is at or below them is chosen. An ignored file is chosen by naming it.
    [[nodiscard]] static Result<ChosenWork> of(const Review &review, const Choice &choice,
                                               const std::set<std::string> &paths);
};

/// Returns a chosen file's contents, without the hunks that are left out. A file that is too large for a checkpoint is
/// read from the session.
[[nodiscard]] Result<std::string> contentsOf(const Review &review, const WorkFile &chosen, const Call &call);

} // namespace sandpiper
