#include "core/git/repository_copy.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>

namespace sandpiper {
namespace {

Failure noRepository(const std::string &why)
{
    return fail(ErrorKind::NotFound, "There is no git history to read: " + why + ".");
}

std::string borrowedFolderOf(const GitLocation &location, const std::string &copyFolder)
{
    return location.isBorrowedHere ? location.borrowedObjects : copyFolder + "-borrowed";
}

} // namespace

Result<GitLocation> GitLocation::find(std::shared_ptr<Files> files, const std::string &workTree,
                                      const std::string &boundary, const Call &call)
{
    const std::string dotGit = path::join(workTree, ".git");
    const Result<FileEntry> entry = files->stat(dotGit, call);
    if (failedWith(entry, ErrorKind::NotFound))
        return noRepository("the workspace has no .git");
    if (SP_TRY(entry).type == FileType::Folder)
        return GitLocation{std::move(files), dotGit, dotGit};

    const auto pathIn = [&](const std::string &folder, const std::string &name, std::string_view prefix = {}) {
        const std::string text = readWholeFile(*files, path::join(folder, name), 4 * kibibyte, call).value_or("");
        return text.starts_with(prefix) ? path::resolve(folder, trimmed(text.substr(prefix.size()))) : folder;
    };
    const std::string gitFolder = pathIn(workTree, ".git", "gitdir:");
    const std::string commonFolder = pathIn(gitFolder, "commondir");
    const bool isLinked =
        pathIn(gitFolder, "gitdir") == dotGit && path::parent(gitFolder) == commonFolder + "/worktrees";
    SP_TRY(call.check());
    if (gitFolder == workTree || !(isLinked || path::isWithin(commonFolder, boundary)))
        return noRepository("its .git points elsewhere, and Sandpiper does not follow it");
    return GitLocation{std::move(files), gitFolder, commonFolder};
}

RepositoryCopy::RepositoryCopy(GitLocation location, GitRefs refs, const std::string &folder)
    : m_location(std::move(location))
    , m_refs(std::move(refs))
    , m_objects(folder, {borrowedFolderOf(m_location, folder)})
{}

Result<std::shared_ptr<RepositoryCopy>> RepositoryCopy::fetch(GitLocation location, const std::string &folder,
                                                              const Call &call)
{
    Files &files = *location.files;
    // The refs are read first, so that the objects copied afterwards include all that they name.
    GitRefs refs = SP_TRY(readAllGitTips(files, location.commonFolder, call));
    if (location.gitFolder != location.commonFolder) {
        refs["HEAD"] = trimmed(SP_TRY(readRecordIfAny(files, location.gitFolder + "/HEAD", call)));
        std::erase_if(refs, [](const auto &ref) { return ref.first.starts_with("refs/work-trees/"); });
    }

    SP_TRY(makePrivateFolder(folder));
    const Descriptor lock = SP_TRY(lockFolder(folder, call));
    // A container sends all its objects to list them, so they are left alone until a ref has moved.
    const std::string mark = folder + "-copied";
    const std::string tips = fingerprint(packRefs(refs) + refs["HEAD"]);
    if (readFile(mark, kibibyte) != tips) {
        const Result<void> copied =
            copyGitObjects(files, location.commonFolder + "/objects", folder, location.maxBytes, call);
        if (!failedWith(copied, ErrorKind::NotFound))
            SP_TRY(copied);
        // The user's own repository has these objects too, so a take can do without them.
        const bool isComplete = !location.borrowedFrom
                                || copyGitObjects(*location.borrowedFrom, location.borrowedObjects,
                                                  borrowedFolderOf(location, folder), gibibyte, call);
        SP_TRY(call.check());
        if (copied && isComplete)
            SP_TRY(savePrivateFile(mark, tips));
    }
    return std::make_shared<RepositoryCopy>(std::move(location), std::move(refs), folder);
}

Result<GitCommit> RepositoryCopy::resolve(const std::string &revision) const
{
    const Failure unknown =
        fail(ErrorKind::NotFound, "The workspace's repository has no commit or branch “" + printable(revision) + "”.");
    const std::string name = revision.substr(0, revision.find_first_of("~^"));
    std::optional<ObjectId> id;
    for (const char *prefix : {"", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"})
        id = id ? id : resolveRef(m_refs, prefix + (lowercase(name) == "head" ? "HEAD" : name));
    id = id ? id : m_objects.complete(name);
    id = id ? commitNamedBy(m_objects, *id) : id;
    if (!id)
        return lowercase(name) == "head" ? noRepository("nothing has been committed") : unknown;

    Result<GitCommit> commit = readGitCommit(m_objects, *id);
    if (!commit)
        return noRepository("“" + printable(name) + "” is not a commit in the workspace's own .git");
    static const RE2 step(R"(([~^])(\d{0,6}))");
    re2::StringPiece steps(revision.data() + name.size(), revision.size() - name.size());
    for (std::string sign, digits; RE2::Consume(&steps, step, &sign, &digits);) {
        const size_t count = parseInteger<size_t>(digits).value_or(1);
        const size_t parent = sign == "^" ? count - 1 : 0;
        for (size_t left = sign == "^" ? std::min<size_t>(count, 1) : count; left > 0; --left) {
            if (!commit || parent >= commit->parents.size())
                return unknown;
            commit = readGitCommit(m_objects, commit->parents[parent]);
        }
    }
    return commit && steps.empty() ? commit : unknown;
}

Result<RepositoryCopy::Walk> RepositoryCopy::walk(const std::set<ObjectId> &tips, const std::set<ObjectId> &stops,
                                                  const Call &call) const
{
    Walk found;
    std::set<ObjectId> seen;
    // The first stands for no commit, and has the tips as its parents. Each is done once its parents are.
    std::vector<std::pair<GitCommit, size_t>> line = {{GitCommit{.parents = {tips.begin(), tips.end()}}, 0}};
    while (line.size() > 1 || line.back().second < tips.size()) {
        SP_TRY(call.check());
        auto &[commit, nextParent] = line.back();
        if (nextParent == commit.parents.size()) {
            found.isEnclosed &= !commit.parents.empty();
            found.commits.push_back(std::move(commit));
            line.pop_back();
        } else if (const ObjectId id = commit.parents[nextParent++]; !stops.contains(id) && seen.insert(id).second) {
            if (seen.size() > maxCommits)
                return fail(ErrorKind::TooLarge, "The repository has more than " + counted(maxCommits, "commit") + ".");
            if (Result<GitCommit> parent = readGitCommit(m_objects, id))
                line.emplace_back(std::move(*parent), 0);
            else
                found.isEnclosed = false;
        }
    }
    return found;
}

Result<std::vector<GitCommit>> RepositoryCopy::commitsSince(const std::set<ObjectId> &starts, const ObjectId &tip,
                                                            const Call &call) const
{
    Walk found = SP_TRY(walk({tip}, starts, call));
    // Only after a rewrite or a merge can the walk have gone round a start, into the history behind it.
    if (!found.isEnclosed) {
        std::set<ObjectId> older;
        for (const GitCommit &commit : SP_TRY(walk(starts, {}, call)).commits)
            older.insert(commit.id);
        std::erase_if(found.commits, [&older](const GitCommit &commit) { return older.contains(commit.id); });
    }
    return std::move(found.commits);
}

Result<std::string> RepositoryCopy::record(const std::string &name, const Call &call) const
{
    const bool isShared = name == "config" || name == "info/attributes";
    if (!m_location.files)
        return "";
    Result<std::string> bytes =
        readWholeFile(*m_location.files, path::join(isShared ? m_location.commonFolder : m_location.gitFolder, name),
                      128 * mebibyte, call.quietly());
    return !bytes && concernsOneFile(bytes.error()) ? "" : bytes;
}

/// libgit2 would also read whatever files of this computer the configuration includes.
Result<GitSettings> RepositoryCopy::lineEndSettings(const Call &call) const
{
    static const RE2 setting(R"((?im)^\s*(autocrlf|eol)\s*=\s*(\w+))", RE2::Latin1);
    const std::string text = SP_TRY(record("config", call));
    GitSettings settings;
    re2::StringPiece rest(text);
    for (std::string name, value; RE2::FindAndConsume(&rest, setting, &name, &value);)
        settings.push_back({"core." + lowercase(name), value});
    return settings;
}

std::string branchIn(const GitRefs &refs)
{
    constexpr std::string_view onBranch = "ref: refs/heads/";
    const auto head = refs.find("HEAD");
    return head != refs.end() && head->second.starts_with(onBranch) ? head->second.substr(onBranch.size()) : "";
}

std::set<ObjectId> idsIn(const GitRefs &refs)
{
    std::set<ObjectId> ids;
    for (const auto &[name, value] : refs) {
        if (const std::optional<ObjectId> id = resolveRef(refs, name))
            ids.insert(*id);
    }
    return ids;
}

bool canHoldWork(const std::string &ref)
{
    const auto starts = [&ref](const char *prefix) { return ref.starts_with(prefix); };
    return std::ranges::any_of(std::array{"HEAD", "refs/heads/", "refs/stashes/", "refs/tags/", "refs/work-trees/"},
                               starts);
}

} // namespace sandpiper
