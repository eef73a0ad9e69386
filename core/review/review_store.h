#pragma once

#include "core/workspace/history/checkpoints.h"
#include "core/workspace/history/comparison.h"

namespace sandpiper {

/// What a reviewer has decided to take. A decision follows its file through a rename. Paths are kept as fingerprints,
/// which any bytes have.
class Choice
{
public:
    /// `isOptional` says that the file is left out unless someone chose it.
    [[nodiscard]] bool takes(const Change &change, bool isOptional) const;
    [[nodiscard]] std::set<std::string> hunksLeftOutOf(const Change &change) const;

    /// Returns whether the file was ticked by hand.
    [[nodiscard]] bool includes(const Change &change) const;
    /// Returns whether anything was left out by hand.
    [[nodiscard]] bool leavesOutAny() const { return !m_leftOut.empty() || !m_leftOutHunks.empty(); }
    /// Returns how many files were left out, whole or in part, that are not among these changes.
    [[nodiscard]] size_t countLostAmong(const std::vector<Change> &changes) const;
    /// Returns a short text that differs for any other choice.
    [[nodiscard]] std::string digest() const;

    /// Takes all of a file, or none.
    void setTaken(const Change &change, bool isOptional, bool isTaken);
    void setHunkTaken(const Change &change, const std::string &hunk, bool isTaken);

    bool operator==(const Choice &) const = default;

private:
    friend class ReviewStore;

    std::map<std::string, std::string>
        m_leftOut; ///< A new file also has its contents, by which it is known if it moves.
    std::set<std::string> m_included;
    std::map<std::string, std::set<std::string>> m_leftOutHunks;
};

struct LineNote
{
    static constexpr size_t maxLength = 2000;

    std::string file;
    int line = 0;           ///< From 1.
    bool isDeleted = false; ///< The line is the earlier version's.
    std::string quote;      ///< The line as it was shown.
    std::string text;

    bool operator==(const LineNote &) const = default;
};

/// Returns notes as one message for an agent. It has no control characters but line feeds.
[[nodiscard]] std::string messageOf(std::vector<LineNote> notes);

/// What a reviewer has marked.
struct ReviewMarks
{
    static constexpr size_t maxViewed = 10'000;

    std::vector<std::string> viewed; ///< Oldest first. See markOf().
    Choice choice;
    std::vector<LineNote> notes;

    /// Returns the mark of a change, which is another as soon as either side of it is.
    [[nodiscard]] static std::string markOf(const Change &change);
    void setViewed(const Change &change, bool isViewed);

    bool operator==(const ReviewMarks &) const = default;
};

/// A branch that a take has written.
struct PastTake
{
    std::string repository;
    std::string branch;
    ObjectId tip = {};
    std::optional<ObjectId> base; ///< What its first commit builds on.
    std::optional<ObjectId> head; ///< The last of the sandbox's own commits that it has.
};

struct TakeLog
{
    std::vector<PastTake> branches; ///< The one that was last written as a session's main branch is the first.
    std::set<ObjectId> tips;        ///< The ids that the sandbox's refs had whenever their commits were taken.
    std::string digest;             ///< Review::digest(), at the last take that was not limited to some paths.
    std::string choice;             ///< Choice::digest(), at that take.
};

/// The file in which one session's marks and takes are kept. Making one does no I/O.
class ReviewStore
{
public:
    explicit ReviewStore(const Checkpoints &checkpoints);

    [[nodiscard]] Result<ReviewMarks> marks() const;
    [[nodiscard]] Result<void> save(const ReviewMarks &marks, const Call &call) const;

    [[nodiscard]] Result<TakeLog> takes() const;
    [[nodiscard]] Result<void> save(const TakeLog &takes, const Call &call) const;

private:
    std::string m_file;
};

} // namespace sandpiper
