#pragma once

#include "core/git/commit_import.h"
#include "core/review/take.h"

namespace sandpiper {

/// One of a session's repositories, and the user's that is to get its work.
struct TakePart
{
    std::string folder; ///< In the workspace.
    History history;
    std::vector<WorkFile> files;
    std::string workTree;  ///< The user's.
    std::string gitFolder; ///< What is opened, because a linked work tree may have been deleted since.
    bool isShared = false; ///< The sandbox could write the user's working files.
};

/// Takes the work of one repository. Everything is built in memory first, so a refusal leaves nothing behind.
class RepositoryTake
{
public:
    RepositoryTake(const Review &review, const ChosenWork &chosen, const TakeRequest &request, const TakePart &part,
                   CommitImport destination, const Call &call);

    /// Adds what it does to the report and the log.
    [[nodiscard]] Result<void> run(TakeReport &report, TakeLog &log);

private:
    struct Planned
    {
        PastTake take;
        TakenBranch outcome;
    };

    [[nodiscard]] Result<std::optional<PastTake>>
    earlierTakeAs(const std::string &branch, std::optional<ObjectId> wanted, const TakeLog &log) const;
    [[nodiscard]] Result<std::optional<Planned>> planCommits(const std::optional<PastTake> &earlier,
                                                             TakeReport &report);
    [[nodiscard]] Result<std::optional<Planned>> planChosenParts(const std::optional<PastTake> &earlier,
                                                                 TakeReport &report);
    [[nodiscard]] Result<Planned> planOtherTip(const OtherTip &tip, bool isMain, const TakeLog &log) const;
    [[nodiscard]] Result<std::vector<WorkFile>> unignoredFiles(std::optional<ObjectId> commit, TakeReport &report);
    [[nodiscard]] Result<void> reportMovedSubmodules(TakeReport &report);
    void noteTips(TakeLog &log) const;
    [[nodiscard]] Result<void> keepUpWith(const PastTake &earlier, TreeUpdates &updates);
    [[nodiscard]] Result<void> checkLeftOutHunks(const PastTake &earlier);
    [[nodiscard]] Result<ObjectId> commit(const ObjectId &tree, const std::vector<ObjectId> &parents,
                                          std::string_view what);
    [[nodiscard]] Result<void> write(Planned planned, TakeReport &report, TakeLog &log);
    [[nodiscard]] Result<void> checkNewSubmodules(const ObjectId &tip) const;

    const Review &m_review;
    const ChosenWork &m_chosen;
    const TakeRequest &m_request;
    const TakePart &m_part;
    const History &m_history;
    CommitImport m_destination;
    const Call &m_call;
    ObjectStore m_objects;
    GitTrees m_trees;
};

} // namespace sandpiper
