#pragma once

#include "core/review/chosen_work.h"

namespace sandpiper {

struct TakeRequest
{
    std::string into;            ///< A repository on this computer. If empty, the session's project.
    std::string branch;          ///< If empty, the default.
    std::set<std::string> paths; ///< See ChosenWork::of().
    Choice choice;
    bool isOneCommit = false; ///< The sandbox's commits are not kept, even if nothing is left out.
    std::string message;      ///< Of the commit that the take makes. If empty, one that names the session.
    bool isDryRun = false;
};

struct TakenBranch
{
    std::string repository;
    std::string branch;
    size_t commits = 0; ///< The sandbox's own, which no branch before this one has.
    size_t files = 0;   ///< Those that differ in the commit that the take made, if it made one.
    bool isChosenParts = false;
    bool hasMoved = true; ///< If not, the branch had it all already.

    /// Returns a sentence that says what the branch has.
    [[nodiscard]] std::string text(bool isDryRun = false) const;
};

struct TakeReport
{
    std::vector<TakenBranch> branches;
    std::vector<Omission> omissions;
    std::vector<std::string> notes;
};

/// Returns a sentence about ChosenWork::lostChoices.
[[nodiscard]] std::string lostChoicesText(size_t count);

[[nodiscard]] std::string defaultBranchFor(const SessionInfo &session);

/// Returns the folder to which a session's work goes unless another is named, or an empty string if none is known.
[[nodiscard]] std::string defaultFolderFor(const SessionHandle &session);

/// Writes the work as a branch in the user's repository, and in each of its submodules that has any. If nothing is
/// left out, each other branch, tag, stash or work tree with further commits gets a branch with a longer name.
[[nodiscard]] Result<TakeReport> takeWork(const Review &review, const TakeRequest &request, const Call &call);

} // namespace sandpiper
