#include "core/run/project.h"

#include "core/backends/common/workspace_rules.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/files/rooted_files.h"
#include "core/git/commit_import.h"
#include "core/git/project_copy.h"

#include <algorithm>

namespace sandpiper::run {

Result<Project> Project::find(const std::string &folder, bool isInPlace, const HostContext &context)
{
    const std::string real = SP_TRY(checkWorkspace(folder, context));
    if (contains(real + "/", "/.git/") || printable(real) != real)
        return fail(ErrorKind::Invalid,
                    printable(real)
                        + " cannot be a project: it is part of a git folder, or its path is not plain UTF-8.");
    // A repository that no sandbox may have, such as one of dotfiles in the home folder, is not the project.
    const auto check = [&context](const std::string &top) { return checkWorkspace(top, context); };
    return Project{isInPlace ? real : repositoryAround(real).and_then(check).value_or(real), real};
}

Result<void> Project::checkSandboxName(const std::string &name)
{
    SP_TRY(checkName(name));
    return CommitImport::checkBranchName(branchFor(name));
}

std::string Project::folderInside() const
{
    return path::resolve(Provision::workDir, path::relative(folder, root));
}

Result<std::vector<std::string>> Project::share(const Fleet &fleet, const Call &call)
{
    RootedFiles disk("/", "/");
    constexpr std::string_view onBranch = "ref: refs/heads/";
    for (const UserRepository &repository :
         surveyGitToCopy(disk, root, root + "/.git", call).value_or(GitSurvey()).repositories)
        branch = repository.head.starts_with(onBranch) ? repository.head.substr(onBranch.size()) : "";

    std::vector<std::string> warnings;
    if (const Result<std::string> top = repositoryAround(root); top && *top != root)
        warnings.push_back("Git does not work in the sandbox, because only this folder of " + printable(*top)
                           + " is shared. To share the whole repository, choose that as the project.");
    for (const FleetMember &member : fleet.members()) {
        if (!member.handle->isThisComputer())
            continue;
        for (const SessionInfo &other : member.handle->list(call.within(5s)).value_or(std::vector<SessionInfo>())) {
            const std::string &theirs = other.suppliedFolder;
            if (other.isolated && !theirs.empty() && (path::isWithin(theirs, root) || path::isWithin(root, theirs)))
                warnings.push_back("Warning: " + other.address() + " (" + other.stateInWords() + ") also has "
                                   + printable(theirs) + ", so the two can overwrite each other's work.");
        }
    }
    return warnings;
}

Result<std::vector<std::string>> Project::copyTo(const std::string &copy, const std::string &sandboxName,
                                                 const std::vector<std::string> &included, const PrivateGit &git,
                                                 const Call &call)
{
    std::set<std::string> wanted;
    for (const std::string &named : included) {
        const std::string file = path::resolve(folder, named);
        if (file == root || !path::isWithin(file, root) || !fileExists(file))
            return fail(ErrorKind::NotFound,
                        "“" + printable(named) + "” cannot be included: the project has no such file or folder.");
        wanted.insert(path::relative(file, root));
    }
    RootedFiles disk("/", "/");
    ProjectCopy made = SP_TRY(copyProject(disk, root, copy, wanted, call));
    if (!fileExists(path::resolve(copy, path::relative(folder, root))))
        return fail(ErrorKind::Invalid,
                    "Git ignores " + printable(folder) + ", so it is not in the copy of " + printable(root) + ".", {},
                    "Start in another folder, or share this one (--in-place).");
    SP_TRY(
        git.prepareForCopy(disk, {root, std::string(Provision::workDir), made.survey}, branchFor(sandboxName), call));
    if (std::ranges::count(made.survey.repositories, root, &UserRepository::workTree) > 0)
        branch = branchFor(sandboxName);

    std::vector<std::string> notes = std::move(made.survey.notes);
    if (std::vector<std::string> &files = made.credentials; !files.empty()) {
        constexpr size_t maxNamed = 5;
        const std::string more =
            files.size() > maxNamed ? " and " + std::to_string(files.size() - maxNamed) + " more" : "";
        std::ranges::sort(files);
        files.resize(std::min(files.size(), maxNamed));
        notes.push_back("Left out of the copy, as likely credentials: " + printable(joined(files, ", ")) + more
                        + ". Name a file with --include to copy it.");
    }
    return notes;
}

} // namespace sandpiper::run
