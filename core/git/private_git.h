#pragma once

#include "core/git/git_folder.h"
#include "core/git/git_survey.h"
#include "core/model/sessions/session.h"

namespace sandpiper {

/// A folder that a sandbox may write, and what git has in it.
struct SharedFolder
{
    std::string source;
    std::string target; ///< Where the sandbox sees it.
    GitSurvey survey;
};

/// One of the user's repositories, for which a sandbox has a git folder of its own.
struct PrivateRepository
{
    int number = 0;
    std::string workTree;     ///< The user's, on the sandbox's host.
    std::string commonFolder; ///< The user's, on the sandbox's host.
    std::string objects;      ///< What it borrows: our links to the user's objects or, failing that, the user's folder.
    std::string workTreeInside;
    std::string gitFolderInside;
    bool isForCopy = false; ///< The sandbox has a copy of the work tree, and not the user's own.

    /// Returns where the sandbox sees the user's objects, read-only.
    [[nodiscard]] std::string objectsInside() const;
};

struct PrivateGitRecord
{
    bool isRemote = false; ///< The sandbox is on another computer: its git folders are volumes, and ours are copies.
    std::vector<PrivateRepository> repositories;
    std::vector<Mount> mounts; ///< To be made in this order, after those of the shared folders.
    std::vector<std::string> notes;
};

/// Returns the name of the branch for a sandbox's work.
[[nodiscard]] inline std::string branchFor(const std::string &sandboxName)
{
    return "sandpiper/" + sandboxName;
}

/// The git folders that one sandbox has in place of the user's, and the mounts that keep it out of the user's. They
/// are kept in Sandpiper's data folder and outlast the sandbox. Making this object does no I/O.
class PrivateGit
{
public:
    /// In a sandbox, this holds the borrowed objects and any git folder that a .git file points to.
    static constexpr std::string_view folderInside = "/.sandpiper-git";

    PrivateGit(const std::string &dataFolder, const std::string &sessionId);

    [[nodiscard]] bool exists() const;

    /// Loads the record, which is empty if the sandbox has no git folders of its own.
    [[nodiscard]] Result<PrivateGitRecord> load() const;

    /// Makes a git folder for each repository that has none yet, and works out the mounts afresh.
    [[nodiscard]] Result<PrivateGitRecord> prepare(Files &disk, const std::vector<SharedFolder> &folders, bool isRemote,
                                                   const Call &call) const;

    /// Makes the git folders for a copy of `original`, with the topmost repository on a new branch. Later calls of
    /// prepare() keep their mounts.
    [[nodiscard]] Result<PrivateGitRecord> prepareForCopy(Files &disk, const SharedFolder &original,
                                                          const std::string &branch, const Call &call) const;

    /// Makes `other` lead to the same folders. A container needs this, because its id is known only after its mounts
    /// are.
    [[nodiscard]] Result<void> alias(const PrivateGit &other) const;

    /// Returns the git folder's real path on this computer. The sandbox writes it, so follow no link in it.
    [[nodiscard]] std::string gitFolder(const PrivateRepository &repository) const;

    /// Returns the refs that the user's repository had when the git folder was made.
    [[nodiscard]] Result<GitRefs> startingRefs(const PrivateRepository &repository) const;

    /// Brings the copies of a remote sandbox's objects and refs up to date. Does nothing for any other.
    [[nodiscard]] Result<void> fetch(Files &sandbox, const Call &call) const;

    /// Returns whether the sandbox has stored anything of its own there, as a commit or `git add` does.
    [[nodiscard]] bool hasOwnObjects(const PrivateRepository &repository) const;

    /// Deletes the git folders of a sandbox that is gone, unless one has objects of its own.
    void removeIfUnused() const;
    [[nodiscard]] Result<void> remove() const;

    /// The size limit for copying the objects that one sandbox has made.
    static constexpr std::uint64_t maxOwnBytes = 16 * gibibyte;

private:
    [[nodiscard]] std::string file(std::string_view name) const;
    [[nodiscard]] std::string file(const PrivateRepository &repository, std::string_view name) const;
    [[nodiscard]] Result<PrivateRepository> add(Files &disk, const SharedFolder &folder, const UserRepository &users,
                                                const PrivateGitRecord &record, const Call &call) const;
    [[nodiscard]] std::vector<Mount> mountsFor(const PrivateRepository &repository, bool isRemote) const;

    std::string m_folder;
};

} // namespace sandpiper
