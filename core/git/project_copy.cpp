#include "core/git/project_copy.h"

#include "core/base/path.h"
#include "core/base/secrets/credential_files.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/git/git_folder.h"
#include "core/git/ignore_rules.h"

#include <algorithm>
#include <atomic>
#include <fcntl.h>
#include <filesystem>
#include <future>
#include <unordered_set>

namespace sandpiper {
namespace {

/// What git knows of one work tree in the project.
struct WorkTreeRules
{
    std::string folder; ///< Relative to the project.
    IgnoreRules ignoreRules;
    std::unordered_set<std::string> tracked; ///< With the folders on the way to them. Relative to `folder`.
};

/// The files of one folder, which one thread copies.
struct FolderToCopy
{
    std::string folder;
    std::vector<std::string> files;
};

class ProjectCopier
{
public:
    ProjectCopier(Files &disk, const std::string &project, const std::string &copy,
                  const std::set<std::string> &included, const Call &call)
        : m_disk(disk)
        , m_project(project)
        , m_copy(copy)
        , m_included(included)
        , m_call(call)
    {}

    Result<ProjectCopy> run()
    {
        SP_TRY(addFolder({}, nullptr, 0));
        // Making files is the kernel's work, which it does for different folders side by side.
        std::vector<std::future<Result<void>>> workers(std::clamp(std::thread::hardware_concurrency(), 2U, 8U));
        for (auto &worker : workers)
            worker = std::async(std::launch::async, &ProjectCopier::copyFolders, this);
        for (auto &worker : workers)
            SP_TRY(worker.get());
        return std::move(m_result);
    }

private:
    [[nodiscard]] static Failure tooLarge(const std::string &limit)
    {
        return fail(ErrorKind::TooLarge, "The project is too large to copy: it has more than " + limit + ".", {},
                    "List what the agent does not need in .gitignore, or share the folder (--in-place).");
    }

    [[nodiscard]] Failure notCopied(const std::string &file, int code) const
    {
        Failure failure = failSystem("Could not copy " + printable(path::join(m_project, file)), code);
        if (code == EACCES)
            failure.value().remedy = "Make it readable, or list it in .gitignore.";
        return failure;
    }

    Result<WorkTreeRules> rulesOf(const std::string &folder)
    {
        const std::string workTree = path::resolve(m_project, folder);
        UserRepository repository{workTree, workTree + "/.git", workTree + "/.git"};
        if (fileExists(repository.gitFolder)) {
            GitSurvey survey = SP_TRY(surveyGitToCopy(m_disk, m_project, repository.gitFolder, m_call));
            std::ranges::move(survey.notes, std::back_inserter(m_result.survey.notes));
            if (!survey.repositories.empty())
                SP_TRY(addRepository(folder, repository = survey.repositories.front()));
        }
        auto ignored = SP_TRY(IgnoreRules::of(workTree, repository.commonFolder, repository.settings));
        WorkTreeRules rules{folder, std::move(ignored)};
        const Result<std::vector<std::string>> indexed = pathsInIndex(repository.gitFolder + "/index");
        if (!indexed)
            m_result.survey.notes.push_back("Files that are both tracked and ignored are not in the copy of "
                                            + printable(workTree) + ". " + indexed.error().text());
        for (std::string file : indexed.value_or(std::vector<std::string>())) {
            while (!file.empty() && rules.tracked.insert(file).second)
                file = path::above(file);
        }
        return rules;
    }

    /// The sandbox's own git folder is mounted on this .git. An engine would make a missing one for root.
    Result<void> addRepository(const std::string &folder, const UserRepository &repository)
    {
        if (m_result.survey.repositories.size() == maxSharedRepositories)
            return tooLarge(std::to_string(maxSharedRepositories) + " git repositories");
        m_result.survey.repositories.push_back(repository);
        const std::string dotGit = path::resolve(m_copy, folder) + "/.git";
        return repository.hasPointer() ? savePrivateFile(dotGit, {}) : makePrivateFolder(dotGit);
    }

    Result<bool> isWanted(const std::string &file, bool isFolder, const WorkTreeRules &rules)
    {
        const std::string inTree = rules.folder.empty() ? file : file.substr(rules.folder.size() + 1);
        const auto isNamed = [&file](const std::string &included) {
            return (file + "/").starts_with(included + "/") || included.starts_with(file + "/");
        };
        if (rules.tracked.contains(inTree) || std::ranges::any_of(m_included, isNamed))
            return true;
        if (SP_TRY(rules.ignoreRules.ignores(inTree + (isFolder ? "/" : ""))))
            return false;
        if (!isCredentialFile(file))
            return true;
        m_result.credentials.push_back(file);
        return false;
    }

    Result<void> addFolder(const std::string &folder, const WorkTreeRules *rules, size_t depth)
    {
        namespace fs = std::filesystem;
        SP_TRY(m_call.check());
        if (depth > maxFolderDepth)
            return tooDeep();
        const std::string source = path::resolve(m_project, folder);
        const std::string target = path::resolve(m_copy, folder);
        std::error_code error;
        if (!fs::create_directory(target, error))
            return notCopied(folder, error.value());
        std::optional<WorkTreeRules> own;
        if (!rules || fileExists(source + "/.git"))
            rules = &own.emplace(SP_TRY(rulesOf(folder)));

        FolderToCopy here{folder};
        std::vector<std::string> folders;
        for (fs::directory_iterator next(source, error); !error && next != end(next); next.increment(error)) {
            const std::string name = next->path().filename();
            std::error_code gone;
            const bool isLink = next->is_symlink(gone);
            const bool isFolder = !isLink && next->is_directory(gone);
            if (name == ".git" || !(isLink || isFolder || next->is_regular_file(gone))
                || !SP_TRY(isWanted(path::below(folder, name), isFolder, *rules)))
                continue;
            if (++m_count > ProjectCopy::maxFiles)
                return tooLarge(counted(ProjectCopy::maxFiles, "file"));
            if (!isLink)
                (isFolder ? folders : here.files).push_back(name);
            else if (fs::copy_symlink(next->path(), path::join(target, name), error); error)
                return notCopied(path::below(folder, name), error.value());
        }
        if (error)
            return notCopied(folder, error.value());
        m_folders.push_back(std::move(here));
        for (const std::string &name : folders)
            SP_TRY(addFolder(path::below(folder, name), rules, depth + 1));
        return {};
    }

    Result<void> copyFolders()
    {
        for (size_t next = 0; (next = m_nextFolder++) < m_folders.size();) {
            if (Result<void> copied = copyFilesOf(m_folders[next]); !copied) {
                m_nextFolder = m_folders.size();
                return copied;
            }
        }
        return {};
    }

    Result<void> copyFilesOf(const FolderToCopy &one)
    {
        const Descriptor source = SP_TRY(openFolder(path::resolve(m_project, one.folder)));
        const Descriptor target = SP_TRY(openFolder(path::resolve(m_copy, one.folder)));
        for (const std::string &name : one.files) {
            SP_TRY(m_call.check());
            const std::optional<std::uint64_t> size = copyFileBetween(source, target, name);
            // Editors and builds make files that are gone again in a moment.
            if (!size && errno != ENOENT)
                return notCopied(path::below(one.folder, name), errno);
            m_bytes += size.value_or(0);
            if (m_bytes > ProjectCopy::maxBytes)
                return tooLarge(formatSize(ProjectCopy::maxBytes));
        }
        return {};
    }

    Files &m_disk;
    const std::string &m_project;
    const std::string &m_copy;
    const std::set<std::string> &m_included;
    const Call &m_call;
    ProjectCopy m_result;
    std::vector<FolderToCopy> m_folders;
    size_t m_count = 0;
    std::atomic<size_t> m_nextFolder = 0;
    std::atomic<std::uint64_t> m_bytes = 0;
};

} // namespace

Result<ProjectCopy> copyProject(Files &disk, const std::string &project, const std::string &copy,
                                const std::set<std::string> &included, const Call &call)
{
    return ProjectCopier(disk, project, copy, included, call).run();
}

} // namespace sandpiper
