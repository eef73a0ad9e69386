#pragma once

#include "core/gate/session_workspace.h"

namespace sandpiper {

/// One of a sandbox's branches, tags, stashes or work trees that has commits which HEAD lacks.
struct OtherTip
{
    std::string ref;
    ObjectId id = {}; ///< What the ref names, which may be a tag.
    ObjectId commit = {};
    size_t commits = 0; ///< Those that no tip before this one has.
};

/// What a session has done in one of its repositories.
struct History
{
    std::shared_ptr<RepositoryCopy> repository; ///< Null if there is none.
    std::optional<ObjectId> start;              ///< Unset if all the commits are the session's.
    std::optional<ObjectId> head;
    std::vector<GitCommit> commits; ///< From the start to HEAD, each after its parents.
    std::vector<OtherTip> otherTips;

    /// Reads the history of the repository at a folder of the workspace, which is empty if there is no repository.
    [[nodiscard]] static Result<History> read(const Workspace &workspace, const std::string &folder, const Call &call);

    /// Returns whether HEAD is this commit or continues it, if it is the start or later.
    [[nodiscard]] bool continues(const ObjectId &commit) const;
};

/// All the work of a session, as it was at one moment. Reading it wakes nothing and runs nothing.
struct Review
{
    std::shared_ptr<SessionHandle> session;
    Workspace workspace;
    Comparison work;    ///< From the best baseline to the present.
    std::string folder; ///< Of its main repository.
    Result<History> history;
    std::vector<std::string> warnings; ///< Sentences on history that was rewritten, deleted or left on other branches.
    std::set<std::string> ignored;     ///< Changed files that are not committed, and that the baseline's rules ignore.

    [[nodiscard]] static Result<Review> open(const std::shared_ptr<SessionHandle> &session, Depth depth,
                                             const Call &call);

    /// Returns what one of the commits changed, compared with its first parent.
    [[nodiscard]] Result<Comparison> changesOf(const GitCommit &commit, const Call &call) const;

    /// Returns whether a change is taken only if someone chooses it.
    [[nodiscard]] bool isOptional(const Change &change) const
    {
        return change.isEarlier || ignored.contains(change.file());
    }

    /// Returns a short text that changes whenever the work does.
    [[nodiscard]] std::string digest() const;

    /// Makes the present, as it was read, the state that Version::Reviewed names.
    [[nodiscard]] Result<Checkpoint> finish(const Call &call) const;
};

/// Returns whether a change is to a file or a link that a commit could hold.
[[nodiscard]] bool canBeTaken(const Change &change);

/// Compares the working files of two sessions.
[[nodiscard]] Result<Comparison> compareSessions(const std::shared_ptr<SessionHandle> &other,
                                                 const SessionHandle &session, Side present, const Call &call);

} // namespace sandpiper
