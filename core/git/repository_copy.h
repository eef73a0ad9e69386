#pragma once

#include "core/base/units.h"
#include "core/git/git_folder.h"
#include "core/git/git_settings.h"

#include <memory>

namespace sandpiper {

/// Where one of a sandbox's repositories is.
struct GitLocation
{
    std::shared_ptr<Files> files;        ///< Null if the sandbox is gone.
    std::string gitFolder;               ///< It has HEAD and the index.
    std::string commonFolder;            ///< It has the objects and refs, and differs only for a linked work tree.
    std::string borrowedObjects;         ///< The user's objects, for a git folder that Sandpiper made.
    bool isBorrowedHere = false;         ///< Those are at that path on this computer, and not among `borrowedFrom`.
    std::shared_ptr<Files> borrowedFrom; ///< Null if they cannot be reached.
    std::optional<GitRefs> startingRefs; ///< Known for a git folder that Sandpiper made.
    std::uint64_t maxBytes = gibibyte;

    /// Finds the repository whose work tree is this folder. A .git that is a file is followed only to a git folder
    /// that is within `boundary`, or that points back to it.
    [[nodiscard]] static Result<GitLocation> find(std::shared_ptr<Files> files, const std::string &workTree,
                                                  const std::string &boundary, const Call &call);
};

/// A sandbox's repository as data: its refs, and a copy of its objects on this computer. Nothing that its configuration
/// names is run, and its alternates are not followed. Safe to use from several threads.
class RepositoryCopy
{
public:
    static constexpr size_t maxCommits = 500'000;

    /// Brings the copy in `folder` up to date.
    [[nodiscard]] static Result<std::shared_ptr<RepositoryCopy>> fetch(GitLocation location, const std::string &folder,
                                                                       const Call &call);

    /// Takes the copy in `folder` as it is.
    RepositoryCopy(GitLocation location, GitRefs refs, const std::string &folder);

    /// Returns the refs, with those that readAllGitTips() adds.
    [[nodiscard]] const GitRefs &refs() const { return m_refs; }
    [[nodiscard]] const std::optional<GitRefs> &startingRefs() const { return m_location.startingRefs; }
    [[nodiscard]] ObjectStore &objects() const { return m_objects; }
    [[nodiscard]] std::optional<ObjectId> head() const { return resolveRef(m_refs, "HEAD"); }

    /// Finds a commit by a branch, a tag or the start of its id, with any "~2" or "^" after that.
    [[nodiscard]] Result<GitCommit> resolve(const std::string &revision) const;

    /// Returns the commits that lead to `tip` and to none of `starts`, each after its parents. History that the
    /// repository lacks, as a shallow clone does, is left out.
    [[nodiscard]] Result<std::vector<GitCommit>> commitsSince(const std::set<ObjectId> &starts, const ObjectId &tip,
                                                              const Call &call) const;

    /// Reads a file of the git folder, such as "index". One that is missing or out of reach is empty.
    [[nodiscard]] Result<std::string> record(const std::string &name, const Call &call) const;

    /// Reads core.autocrlf and core.eol.
    [[nodiscard]] Result<GitSettings> lineEndSettings(const Call &call) const;

private:
    struct Walk
    {
        std::vector<GitCommit> commits;
        bool isEnclosed = true; ///< Every line of history ended at one of the commits that it was to stop at.
    };
    [[nodiscard]] Result<Walk> walk(const std::set<ObjectId> &tips, const std::set<ObjectId> &stops,
                                    const Call &call) const;

    GitLocation m_location;
    GitRefs m_refs;
    mutable ObjectStore m_objects;
};

/// Returns the branch that HEAD is on, or an empty string if it is on none.
[[nodiscard]] std::string branchIn(const GitRefs &refs);

/// Returns the commits and tags that the refs name.
[[nodiscard]] std::set<ObjectId> idsIn(const GitRefs &refs);

/// Returns whether a ref can hold a sandbox's work. A remote-tracking ref holds what was fetched, not what was made.
[[nodiscard]] bool canHoldWork(const std::string &ref);

} // namespace sandpiper
