#include "core/review/take.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/files/rooted_files.h"
#include "core/git/commit_import.h"
#include "core/git/private_git.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

/// Remote-tracking refs are left out: they hold what was fetched, not what was made.
bool canHoldWork(const std::string &ref)
{
    const auto starts = [&ref](const char *prefix) { return ref.starts_with(prefix); };
    return std::ranges::any_of(std::array{"HEAD", "refs/heads/", "refs/stashes/", "refs/tags/", "refs/work-trees/"},
                               starts);
}

/// Returns the commit that an annotated tag names, or nullopt if that is not a commit.
std::optional<ObjectId> commitNamedBy(ObjectStore &objects, const ObjectId &id)
{
    const Result<std::string> tag = objects.get(id, maxGitRecordBytes, ObjectStore::Kind::Tag);
    if (!tag)
        return id;
    const std::vector<std::string> lines = split(*tag, '\n');
    if (lines.size() < 2 || lines[1] != "type commit")
        return std::nullopt;
    return parseObjectId(lines[0].substr(lines[0].find(' ') + 1));
}

/// Once a commit makes a folder a submodule, even `git status` above it obeys the .git there.
Result<void> checkNewSubmodules(const CommitImport &destination, const ObjectId &tip, const std::string &workTree)
{
    for (const std::string &submodule : SP_TRY(destination.submodulesAddedBy(tip))) {
        if (const std::string folder = path::join(workTree, submodule); fileExists(folder + "/.git"))
            return fail(
                ErrorKind::Denied,
                fmt::format("The commits add the submodule {}. Your git would use the settings and hooks of the .git "
                            "in that folder, which the sandbox may have written.",
                            printable(submodule)),
                {},
                fmt::format("Move {} out of the repository and try again. Commits made inside it are not taken.",
                            printable(folder)));
    }
    return {};
}

/// What has been done in one of a sandbox's git folders since it was made.
struct GitProgress
{
    std::set<ObjectId> start;
    std::vector<std::pair<std::string, ObjectId>> tips; ///< The refs that have left `start`, with HEAD first.
};

PrivateGit privateGitOf(const SessionHandle &session)
{
    return session.host().privateGitOf(session.info().id);
}

Result<PrivateGitRecord> currentRecordOf(SessionHandle &session, const Call &call)
{
    const PrivateGit git = privateGitOf(session);
    if (session.fileSource())
        SP_TRY(git.fetch(session, call));
    return git.load();
}

Result<GitProgress> progressIn(const PrivateGit &git, const PrivateRepository &repository, const Call &call)
{
    GitProgress progress;
    const GitRefs starting = SP_TRY(git.startingRefs(repository));
    for (const auto &[name, value] : starting) {
        if (const std::optional<ObjectId> id = resolveRef(starting, name))
            progress.start.insert(*id);
    }
    RootedFiles files(git.gitFolder(repository), "/git");
    const GitRefs refs = SP_TRY(readAllGitTips(files, "/git", call));
    for (const auto &[name, value] : refs) {
        const std::optional<ObjectId> id = resolveRef(refs, name);
        if (id && !progress.start.contains(*id) && canHoldWork(name))
            progress.tips.emplace_back(name, *id);
    }
    return progress;
}

/// Takes the commits of one repository.
class RepositoryTake
{
public:
    RepositoryTake(const PrivateGit &git, PrivateRepository repository, std::string branch, const Call &call)
        : m_git(git)
        , m_repository(std::move(repository))
        , m_branch(std::move(branch))
        , m_call(call)
    {}

    /// `folder` is opened, and `workTree` has its files.
    Result<std::vector<TakenBranch>> run(const std::string &folder, const std::string &workTree)
    {
        const GitProgress progress = SP_TRY(progressIn(m_git, m_repository, m_call));
        std::vector<TakenBranch> made;
        if (progress.tips.empty())
            return made;

        // The sandbox may still be writing its folder, so libgit2 reads only a copy.
        const ScratchFolder scratch = SP_TRY(ScratchFolder::makeIn(path::parent(m_git.gitFolder(m_repository))));
        RootedFiles files(m_git.gitFolder(m_repository), "/git");
        SP_TRY(copyGitObjects(files, "/git/objects", scratch.file("objects"), PrivateGit::maxOwnBytes, m_call));
        ObjectStore objects(scratch.file("objects"));
        CommitImport destination = SP_TRY(CommitImport::open(folder));

        // Without links of our own, what was borrowed is the repository's, or is on another computer.
        const bool hasLinks = !path::isWithin(m_repository.objects, m_repository.commonFolder);
        ObjectStore borrowed(m_repository.objects);

        std::set<ObjectId> covered;
        for (const auto &[ref, id] : progress.tips) {
            const std::optional<ObjectId> tip = commitNamedBy(objects, id);
            std::set<ObjectId> commits;
            if (tip)
                commits =
                    SP_TRY(destination.copy(objects, hasLinks ? &borrowed : nullptr, *tip, progress.start, m_call));
            const size_t before = covered.size();
            covered.insert(commits.begin(), commits.end());
            if (covered.size() > before) {
                if (!m_repository.isForCopy)
                    SP_TRY(checkNewSubmodules(destination, *tip, workTree));
                const bool isMain = made.empty() && !ref.starts_with("refs/stashes/");
                const std::string branch = isMain ? m_branch : longerNameFor(ref);
                const bool hasMoved = SP_TRY(advance(destination, branch, *tip, commits));
                made.push_back({workTree, branch, covered.size() - before, hasMoved});
            }
            m_repository.taken.insert(hexOf(id));
            SP_TRY(m_git.noteTaken(m_repository, m_call));
        }
        return made;
    }

private:
    [[nodiscard]] std::string longerNameFor(const std::string &ref) const
    {
        const std::string name = replacedAll(ref.substr(ref.find('/', ref.find('/') + 1) + 1), "/", "-");
        const std::string longer = m_branch + (ref.starts_with("refs/stashes/") ? "-stash-" : "-") + name;
        return CommitImport::checkBranchName(longer) ? longer : m_branch + "-" + fingerprint(ref);
    }

    /// Only a branch that an earlier take made, and that nobody has touched since, is ever moved, and only forwards.
    Result<bool> advance(CommitImport &destination, const std::string &branch, const ObjectId &tip,
                         const std::set<ObjectId> &commits)
    {
        const std::optional<ObjectId> present = destination.tipOf(branch);
        if (present == tip)
            return false;
        const auto earlier = m_repository.branches.find(branch);
        if (present && (earlier == m_repository.branches.end() || earlier->second != hexOf(*present)))
            return fail(ErrorKind::Exists, "There is already a branch named " + branch + ".", {},
                        "Choose another name.");
        if (present && !commits.contains(*present))
            return fail(ErrorKind::Exists,
                        "The commits do not continue " + branch
                            + ": the sandbox has rewritten its history, or moved to another branch.",
                        {}, "Choose another branch name for the new commits.");
        SP_TRY(destination.setBranch(branch, tip, present));
        m_repository.branches[branch] = hexOf(tip);
        return true;
    }

    const PrivateGit &m_git;
    PrivateRepository m_repository;
    std::string m_branch;
    const Call &m_call;
};

} // namespace

std::string defaultBranchFor(const SessionInfo &session)
{
    return branchFor(session.name);
}

bool hasOwnGitFolder(const SessionHandle &session)
{
    return privateGitOf(session).exists();
}

Result<bool> hasUntakenCommits(SessionHandle &session, const Call &call)
{
    const PrivateGit git = privateGitOf(session);
    for (const PrivateRepository &repository : SP_TRY(currentRecordOf(session, call)).repositories) {
        if (!git.hasOwnObjects(repository))
            continue;
        for (const auto &[ref, tip] : SP_TRY(progressIn(git, repository, call)).tips) {
            if (!repository.taken.contains(hexOf(tip)))
                return true;
        }
    }
    return false;
}

Result<std::vector<TakenBranch>> takeCommits(SessionHandle &session, const TakeRequest &request, const Call &call)
{
    const SessionInfo &info = session.info();
    const std::string branch = request.branch.empty() ? defaultBranchFor(info) : request.branch;
    SP_TRY(CommitImport::checkBranchName(branch));
    const PrivateGitRecord record = SP_TRY(currentRecordOf(session, call));
    if (record.repositories.empty())
        return fail(ErrorKind::NotFound, info.address() + " has made no commits in a repository of yours.", {},
                    "To get other work out of a sandbox, export it.");
    if (record.isRemote && request.into.empty())
        return fail(ErrorKind::Invalid, "The sandbox's repository is on another computer.", {},
                    "Name a clone of it on this one (--into).");

    const PrivateGit git = privateGitOf(session);
    const std::string &top = record.repositories.front().workTreeInside;
    std::vector<TakenBranch> all;
    for (const PrivateRepository &repository : record.repositories) {
        std::string workTree = repository.workTree;
        // The git folder is what is opened, because a linked work tree may have been deleted since.
        std::string folder = repository.commonFolder;
        if (!request.into.empty() && path::isWithin(repository.workTreeInside, top))
            folder = workTree = path::resolve(request.into, path::relative(repository.workTreeInside, top));
        std::ranges::move(SP_TRY(RepositoryTake(git, repository, branch, call).run(folder, workTree)),
                          std::back_inserter(all));
    }
    if (all.empty())
        return fail(ErrorKind::NotFound, info.address() + " has made no commits.", {},
                    record.repositories.front().isForCopy
                        ? "To get its uncommitted changes, have the agent commit them, or export them as a patch."
                        : "Its uncommitted changes are already in your folder.");
    for (const TakenBranch &taken : all) {
        if (taken.hasMoved)
            session.host().record(
                activityOf(info, ActivityKind::Action, Actor::Operator,
                           fmt::format("Take its commits as {} in {}", taken.branch, taken.repository)));
    }
    return all;
}

} // namespace sandpiper
