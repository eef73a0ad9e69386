#pragma once

#include "core/git/git_settings.h"
#include "core/model/files.h"

#include <set>

/// Finding the user's repositories in a folder that a sandbox is to write. An earlier sandbox may have written that
/// folder too, so nothing in it is trusted to name a place outside.
namespace sandpiper {

/// Every path is on the computer that has the folder.
struct UserRepository
{
    std::string workTree;
    std::string gitFolder;    ///< It has HEAD and the index.
    std::string commonFolder; ///< It has the objects and refs. It differs from `gitFolder` for a linked work tree.
    std::string head;         ///< The value of HEAD.
    GitSettings settings;

    /// Returns whether its .git is a file that names the real folder, as in a linked work tree or a submodule.
    [[nodiscard]] bool hasPointer() const;
};

struct GitSurvey
{
    std::vector<UserRepository> repositories; ///< Those for which the sandbox can have a git folder of its own.
    std::set<std::string> readOnly;           ///< Whatever else the user's git would obey or run.
    std::vector<std::string> notes;           ///< A sentence for each repository that the sandbox cannot commit to.
};

constexpr size_t maxSharedRepositories = 100;

/// Returns the paths below a folder on this computer that are named .git, or are the HEAD of a bare repository.
[[nodiscard]] Result<std::vector<std::string>> findGitMarkers(const std::string &folder, const Call &call);

/// Returns a command that prints findGitMarkers()'s paths on another computer, with a NUL after each.
[[nodiscard]] std::vector<std::string> findGitMarkersCommand(const std::string &folder);

/// Surveys the repositories in `folder`. `disk` has `folder` at its own path. A place that must be read-only and is
/// missing is made, empty, because only what exists can be mounted.
[[nodiscard]] Result<GitSurvey> surveyGit(Files &disk, const std::string &folder, std::vector<std::string> markers,
                                          const Call &call);

/// Works like surveyGit(), for one .git in a folder of which the sandbox gets a copy. It changes nothing, and finds
/// nothing to make read-only.
[[nodiscard]] Result<GitSurvey> surveyGitToCopy(Files &disk, const std::string &folder, const std::string &dotGit,
                                                const Call &call);

} // namespace sandpiper
