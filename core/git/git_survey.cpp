#include "core/git/git_survey.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/git/git_folder.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

namespace sandpiper {
namespace {

/// Package managers fill these with very many folders, and delete them whole.
constexpr std::array<std::string_view, 2> unsurveyedFolders = {"node_modules", ".venv"};

bool isInclude(const GitSetting &setting)
{
    return setting.key == "include.path" || (setting.key.starts_with("includeif.") && setting.key.ends_with(".path"));
}

class Surveyor
{
public:
    enum Purpose { Sharing, Copying };

    Surveyor(Files &disk, const std::string &folder, Purpose purpose, const Call &call)
        : m_disk(disk)
        , m_folder(folder)
        , m_purpose(purpose)
        , m_call(call)
    {}

    Result<GitSurvey> run(const std::vector<std::string> &markers)
    {
        for (const std::string &marker : markers) {
            if (path::name(marker) == ".git")
                SP_TRY(addWorkTree(path::parent(marker)));
            else if (isFolder(path::parent(marker) + "/objects") && isFolder(path::parent(marker) + "/refs"))
                m_survey.readOnly.insert(path::parent(marker));
        }
        for (const std::string &submodule : m_submodules) {
            // Git would obey a .git that appeared in a submodule that is not checked out.
            if (!std::ranges::binary_search(markers, submodule + "/.git"))
                SP_TRY(protect(submodule, FileType::Folder));
        }
        return std::move(m_survey);
    }

private:
    Result<std::string> real(const std::string &base, std::string_view file) const
    {
        // On another computer each question is a round trip, and every base is a real path already.
        if (file.empty())
            return base;
        const std::string full = file.starts_with('/') ? std::string(file) : path::join(base, file);
        return SP_TRY(m_disk.followLinks({full}, m_call)).at(0);
    }

    [[nodiscard]] bool isFolder(const std::string &file) const
    {
        return m_disk.stat(file, m_call).value_or(FileEntry()).type == FileType::Folder;
    }

    /// Returns the file's contents, or an empty string if there is no such file.
    Result<std::string> read(const std::string &file, size_t maxBytes = maxGitRecordBytes) const
    {
        const Result<std::string> bytes = readWholeFile(m_disk, file, maxBytes, m_call);
        return failedWith(bytes, ErrorKind::NotFound) ? "" : bytes;
    }

    Result<void> makeEmpty(const std::string &file, FileType type)
    {
        if (!failedWith(m_disk.stat(file, m_call), ErrorKind::NotFound))
            return {};
        SP_TRY(makeEmpty(path::parent(file), FileType::Folder));
        return type == FileType::Folder ? m_disk.edit({FileEdit::MakeFolder, file}, m_call)
                                        : m_disk.write(file, Content::of({}), m_call);
    }

    /// Has a place mounted read-only, if the sandbox could otherwise write it.
    Result<void> protect(const std::string &place, FileType type)
    {
        const std::string file = SP_TRY(real("/", place));
        if (m_purpose == Copying || file == m_folder || !path::isWithin(file, m_folder)
            || contains("/" + path::relative(file, m_folder) + "/", "/.git/"))
            return {};
        SP_TRY(makeEmpty(file, type));
        // The user's own git or editor replaces a file by renaming, which would undo a mount on the file alone.
        const bool coversFolder = type == FileType::File && path::parent(file) != m_folder;
        m_survey.readOnly.insert(coversFolder ? path::parent(file) : file);
        return {};
    }

    Result<void> addWorkTree(const std::string &workTree)
    {
        const std::string dotGit = path::join(workTree, ".git");
        if (SP_TRY(real("/", dotGit)) != dotGit)
            return fail(ErrorKind::Denied, printable(dotGit) + " is a link, which a sandbox could point elsewhere.", {},
                        "Put the git folder itself there, or choose a folder without it.");
        UserRepository repository{workTree, dotGit, dotGit};
        const Result<void> usable = describe(repository).and_then([&] { return checkFormat(repository); });
        if (!usable && !concernsOneFile(usable.error()))
            return Failure(usable.error());
        if (m_purpose == Sharing)
            SP_TRY(protectWhatGitRuns(repository));
        if (usable) {
            m_survey.repositories.push_back(std::move(repository));
            return {};
        }
        if (m_purpose == Sharing)
            m_survey.readOnly.insert(dotGit);
        m_survey.notes.push_back(fmt::format("The sandbox {} {}. {}",
                                             m_purpose == Sharing ? "cannot commit in" : "has no git history for",
                                             printable(workTree), usable.error().text()));
        return {};
    }

    /// A pointer is believed only if the folder that it names points back, or is in the shared folder anyway.
    Result<void> describe(UserRepository &repository)
    {
        const std::string dotGit = repository.gitFolder;
        if (!isFolder(dotGit)) {
            const std::string pointer = SP_TRY(read(dotGit, 4 * kibibyte));
            if (!pointer.starts_with("gitdir:"))
                return fail(ErrorKind::Malformed, "Its .git is neither a folder nor a pointer to one.");
            repository.gitFolder = SP_TRY(real(repository.workTree, trimmed(std::string_view(pointer).substr(7))));
            repository.commonFolder = repository.gitFolder;
        }
        const std::string &gitFolder = repository.gitFolder;
        if (path::name(path::parent(gitFolder)) == "worktrees" && !SP_TRY(read(gitFolder + "/commondir")).empty())
            repository.commonFolder = path::parent(path::parent(gitFolder));
        static const RE2 validHead(R"(ref: *refs/\S+|[0-9a-f]{40,64})", RE2::Latin1);
        repository.head = trimmed(SP_TRY(read(gitFolder + "/HEAD")));
        if (!RE2::FullMatch(repository.head, validHead))
            return fail(ErrorKind::NotFound, "There is no git folder at " + printable(gitFolder) + " that it can use.");
        SP_TRY(readSettings(repository));

        if (path::isWithin(repository.commonFolder, m_folder))
            return repository.hasPointer() ? protect(repository.commonFolder, FileType::Folder) : Result<void>();
        const bool pointsBack =
            SP_TRY(real(gitFolder, trimmed(SP_TRY(read(gitFolder + "/gitdir"))))) == dotGit
            || SP_TRY(real(gitFolder, valueOf(repository.settings, "core.worktree"))) == repository.workTree;
        if (!pointsBack || path::isWithin(gitFolder, m_folder))
            return fail(ErrorKind::Denied,
                        "Its .git names " + printable(gitFolder) + ", which does not point back to it.", {},
                        "If it was moved, run “git worktree repair” in it.");
        return {};
    }

    Result<void> readSettings(UserRepository &repository)
    {
        constexpr size_t maxSettingsFiles = 20;
        std::vector<std::string> files = {repository.commonFolder + "/config",
                                          repository.gitFolder + "/config.worktree"};
        for (size_t next = 0; next < std::min(files.size(), maxSettingsFiles); ++next) {
            for (GitSetting &setting : SP_TRY(parseGitSettings(SP_TRY(read(files[next]))))) {
                if (isInclude(setting) && !setting.value.starts_with('~')) {
                    files.push_back(SP_TRY(real(path::parent(files[next]), setting.value)));
                    SP_TRY(protect(files.back(), FileType::File));
                }
                repository.settings.push_back(std::move(setting));
            }
        }
        return {};
    }

    Result<void> checkFormat(const UserRepository &repository) const
    {
        const std::string objects = repository.commonFolder + "/objects";
        if (SP_TRY(real("/", objects)) != objects || !isFolder(objects)
            || !trimmed(SP_TRY(read(objects + "/info/alternates"))).empty())
            return fail(ErrorKind::Unsupported, "It keeps some of its history in another repository.", {},
                        "Clone it again without --shared or --reference.");
        if (valueOf(repository.settings, "extensions.objectformat") == "sha256")
            return fail(ErrorKind::Unsupported, "Sandpiper does not read SHA-256 repositories.");
        if (valueOf(repository.settings, "extensions.refstorage") == "reftable")
            return fail(ErrorKind::Unsupported, "Sandpiper does not read refs in the reftable format.", {},
                        "Run “git refs migrate --ref-format=files” in it.");
        return {};
    }

    /// A repository can have git run programs, and open other repositories, that lie among its working files.
    Result<void> protectWhatGitRuns(const UserRepository &repository)
    {
        GitSettings settings = m_globalSettings;
        settings.insert(settings.end(), repository.settings.begin(), repository.settings.end());
        if (const std::string hooks = valueOf(settings, "core.hookspath"); !hooks.empty() && !hooks.starts_with('~')) {
            const std::string folder = SP_TRY(real(repository.workTree, hooks));
            // Husky's hooks are stubs in "_" that run the scripts beside it.
            SP_TRY(protect(path::name(folder) == "_" ? path::parent(folder) : folder, FileType::Folder));
        }
        if (const std::string monitor = SP_TRY(real(repository.workTree, valueOf(settings, "core.fsmonitor")));
            monitor != repository.workTree && m_disk.stat(monitor, m_call).value_or(FileEntry()).type == FileType::File)
            SP_TRY(protect(monitor, FileType::File));

        const std::string hooks = repository.commonFolder + "/hooks";
        const Result<Listing> listing = m_disk.list(hooks, m_call);
        if (!listing && !concernsOneFile(listing.error()))
            return Failure(listing.error());
        if (listing) {
            SP_TRY(protect(hooks, FileType::Folder));
            for (const FileEntry &hook : listing->entries) {
                if (hook.type == FileType::Link)
                    SP_TRY(protect(path::join(hooks, hook.name), FileType::File));
            }
        }
        for (const std::string &submodule : submodulesOf(repository))
            m_submodules.push_back(path::resolve(repository.workTree, submodule));
        return {};
    }

    [[nodiscard]] std::vector<std::string> submodulesOf(const UserRepository &repository) const
    {
        if (const auto indexed = read(repository.gitFolder + "/index", gibibyte).and_then(submodulesInIndex))
            return *indexed;
        std::vector<std::string> declared;
        const auto modules = read(repository.workTree + "/.gitmodules").and_then(parseGitSettings);
        for (const auto &[key, value] : modules.value_or(GitSettings())) {
            if (key.starts_with("submodule.") && key.ends_with(".path"))
                declared.push_back(value);
        }
        return declared;
    }

    Files &m_disk;
    const std::string &m_folder;
    Purpose m_purpose;
    const Call &m_call;
    GitSettings m_globalSettings = globalGitSettings();
    std::vector<std::string> m_submodules;
    GitSurvey m_survey;
};

} // namespace

bool UserRepository::hasPointer() const
{
    return gitFolder != path::join(workTree, ".git");
}

Result<std::vector<std::string>> findGitMarkers(const std::string &folder, const Call &call)
{
    namespace fs = std::filesystem;
    std::vector<std::string> markers;
    for (std::vector<fs::path> pending = {folder}; !pending.empty();) {
        SP_TRY(call.check());
        // A folder that cannot be listed, or that goes meanwhile, does not end the search.
        std::error_code ended;
        fs::directory_iterator next(pending.back(), ended);
        pending.pop_back();
        for (; !ended && next != end(next); next.increment(ended)) {
            const std::string name = next->path().filename();
            std::error_code gone;
            if (name == ".git" || name == "HEAD")
                markers.push_back(next->path());
            else if (!next->is_symlink(gone) && next->is_directory(gone)
                     && std::ranges::count(unsurveyedFolders, name) == 0)
                pending.push_back(next->path());
        }
    }
    return markers;
}

std::vector<std::string> findGitMarkersCommand(const std::string &folder)
{
    std::vector<std::string> argv = {"find", folder, "-mindepth", "1"};
    for (const std::string_view name : unsurveyedFolders)
        argv.insert(argv.end(), {"-name", std::string(name), "-prune", "-o"});
    argv.insert(argv.end(), {"(", "-name", ".git", "-o", "-name", "HEAD", ")", "-prune", "-print0"});
    return argv;
}

Result<GitSurvey> surveyGit(Files &disk, const std::string &folder, std::vector<std::string> markers, const Call &call)
{
    if (contains(folder + "/", "/.git/"))
        return fail(ErrorKind::Denied, printable(folder) + " is part of a git folder, which no sandbox may write.", {},
                    "Choose the folder that holds the project's files.");
    if (markers.empty())
        return GitSurvey();
    const auto isDotGit = [](const std::string &marker) { return marker.ends_with("/.git"); };
    if (std::cmp_greater(std::ranges::count_if(markers, isDotGit), maxSharedRepositories))
        return fail(ErrorKind::TooLarge,
                    fmt::format("{} holds more than {} git repositories.", printable(folder), maxSharedRepositories),
                    {}, "Choose a folder that holds only the project.");

    std::ranges::sort(markers);
    GitSurvey survey = SP_TRY(Surveyor(disk, folder, Surveyor::Sharing, call).run(markers));
    if (survey.readOnly.contains(folder))
        return fail(ErrorKind::Denied, printable(folder) + " is a bare git repository, which no sandbox may write.", {},
                    "Clone it, and choose the clone.");
    std::ranges::sort(survey.repositories, {}, &UserRepository::workTree);
    return survey;
}

Result<GitSurvey> surveyGitToCopy(Files &disk, const std::string &folder, const std::string &dotGit, const Call &call)
{
    return Surveyor(disk, folder, Surveyor::Copying, call).run({dotGit});
}

} // namespace sandpiper
