#include "core/review/fork.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/files/rooted_files.h"
#include "core/git/commit_import.h"
#include "core/workspace/history/origin.h"
#include "core/workspace/path_rules.h"
#include "core/workspace/transfer.h"

#include <algorithm>

namespace sandpiper {
namespace {

/// The files of a fork, gathered on this computer before there is a sandbox for them.
class ForkFiles
{
public:
    ForkFiles(ScratchFolder scratch, const Call &call)
        : m_scratch(std::move(scratch))
        , m_call(call)
    {}

    /// Adds everything below `root`, at `prefix`, except the `skipped` paths.
    Result<void> addTree(Files &files, const std::string &root, const std::string &prefix,
                         const std::set<std::string> &skipped)
    {
        const auto visit = [&](const std::string &name, const FileEntry &entry,
                               const TreeVisitor::Reader &read) -> Result<void> {
            const std::string file = path::below(prefix, name);
            if (skipped.contains(name) || entry.type == FileType::Other)
                return {};
            const Result<void> added = add({file, entry.type, entry.target, entry.permissions},
                                           [&read](const ByteSink &sink) { return read(Files::wholeFile, sink); });
            if (!added && concernsOneFile(added.error()))
                omissions.push_back({file, added.error().message});
            return added || concernsOneFile(added.error()) ? Result<void>() : added;
        };
        const auto missed = [&](const std::string &name, const Error &why) {
            omissions.push_back({path::below(prefix, name), why.message});
        };
        const auto enters = [&skipped](const std::string &name) { return !skipped.contains(name); };
        return files.walk(root, {.visit = visit, .enters = enters, .missed = missed}, m_call);
    }

    Result<void> addState(const Side &state)
    {
        for (const TreeItem &item : state.snapshot->items) {
            SP_TRY(m_call.check());
            if (isInGitFolder(item.file) || item.type == FileType::Other)
                continue;
            if (item.role == TreeItem::Listing)
                omissions.push_back(
                    {item.file, "Checkpoints keep no copy of installed packages and caches.", Omission::Remark});
            else if (!item.isKept())
                omissions.push_back({item.file, state.contentsOf(&item).error().message});
            else
                SP_TRY(add({item.file, item.type, item.target, item.permissions},
                           [&](const ByteSink &sink) { return state.contentsOf(&item).and_then(sink); }));
        }
        return {};
    }

    /// Adds a repository that has the history from the start of the work to `head`, and nothing else of the user's.
    Result<void> addRepository(const History &history, const ObjectId &head, const std::string &folder)
    {
        const RepositoryCopy &source = *history.repository;
        std::vector<GitCommit> commits =
            SP_TRY(source.commitsSince(history.start ? std::set{*history.start} : std::set<ObjectId>(), head, m_call));
        // The oldest commit that is copied is the one that the work builds on.
        std::set<ObjectId> bases = {head};
        for (const GitCommit &commit : commits)
            bases.insert(commit.parents.begin(), commit.parents.end());
        for (const GitCommit &commit : commits)
            bases.erase(commit.id);
        for (const ObjectId &base : bases) {
            if (const Result<GitCommit> commit = readGitCommit(source.objects(), base))
                commits.insert(commits.begin(), *commit);
        }
        if (commits.empty())
            return {};

        const std::string branch = branchIn(source.refs());
        CommitImport made = SP_TRY(CommitImport::create(m_scratch.file("repository")));
        SP_TRY(
            made.startWith(source.objects(), commits, CommitImport::checkBranchName(branch) ? branch : "main", m_call));
        RootedFiles files(SP_TRY(realPath(m_scratch.file("repository"))), "/");
        return addTree(files, "/", folder, {".git/hooks", ".git/logs"});
    }

    Result<void> sendTo(SessionHandle &session, const std::string &summary)
    {
        const std::string root = session.info().workDir;
        FileBatch batch{.replacesFiles = true,
                        .open = [this](const FileBatch::Item &item) { return contentOfFile(copyOf(item.file)); }};
        for (const auto &[file, item] : m_items)
            batch.items.push_back(item);
        return session.changeFiles(summary, [&](Files &files) -> Result<void> {
            // An image may have put files there that the source no longer has.
            for (const FileEntry &entry : files.list(root, m_call.quietly()).value_or(Listing()).entries)
                SP_TRY(files.edit({FileEdit::RemoveTree, path::join(root, entry.name)}, m_call.quietly()));
            for (const auto &[file, why] : SP_TRY(files.apply(root, std::move(batch), m_call.quietly())))
                omissions.push_back({file, why.message});
            return {};
        });
    }

    std::vector<Omission> omissions;

private:
    [[nodiscard]] std::string copyOf(const std::string &file) const { return m_scratch.file(fingerprint(file)); }

    Result<void> add(FileBatch::Item item, const ByteProducer &produce)
    {
        if (m_items.size() == Snapshot::maxListedFiles)
            return fail(ErrorKind::Failed,
                        "The workspace has more than " + counted(Snapshot::maxListedFiles, "file") + ".");
        if (item.type == FileType::File) {
            AtomicFile copy = SP_TRY(AtomicFile::create(copyOf(item.file), 0600));
            SP_TRY(produce([&copy](std::string_view bytes) { return copy.write(bytes); }));
            SP_TRY(copy.commit(AtomicFile::Existing::Replace, AtomicFile::Flush::No));
        }
        item.permissions =
            item.type == FileType::File && item.permissions ? std::optional(*item.permissions & 0777) : std::nullopt;
        m_call.report(m_items.size());
        m_items[item.file] = item;
        return {};
    }

    ScratchFolder m_scratch;
    const Call &m_call;
    std::map<std::string, FileBatch::Item> m_items;
};

Result<void> gather(const Review &review, const Version &version, ForkFiles &files, const Call &call)
{
    SessionHandle &source = *review.session;
    const std::string folder = review.folder;
    const std::string dotGit = path::below(folder, ".git");
    const History history = review.history.value_or(History());
    std::optional<ObjectId> head = history.head;
    if (version.kind == Version::Present && !source.isRecord()) {
        // A git folder that Sandpiper made, or one that is outside the workspace, works only in the source.
        std::set<std::string> skipped;
        for (const auto &[place, repository] : SP_TRY(privateRepositoriesOf(source)))
            skipped.insert(path::below(place, ".git"));
        if (const TreeItem *item = review.work.after.snapshot->find(dotGit); item && item->type != FileType::Folder)
            skipped.insert(dotGit);
        SP_TRY(files.addTree(source, source.info().workDir, {}, skipped));
        head = skipped.contains(dotGit) ? head : std::nullopt;
    } else {
        const Side &present = review.work.after;
        const Side state =
            version.kind == Version::Present ? present : SP_TRY(review.workspace.recall(version, &present, call));
        SP_TRY(files.addState(state));
        head = state.commit ? state.commit : resolveRef(refsIn(*state.snapshot, folder), "HEAD");
    }
    if (!review.work.after.snapshot->showsLinks)
        files.omissions.push_back(
            {{}, "The source's host hides links and modes, so the fork has neither.", Omission::Remark});
    return head && history.repository ? files.addRepository(history, *head, folder) : Result<void>();
}

Result<void> inherit(const Review &review, const std::shared_ptr<SessionHandle> &fork, const Call &call)
{
    const Workspace workspace = workspaceOf(fork);
    const Checkpoints &checkpoints = workspace.checkpoints();
    const auto note = [&](Origin &origin) {
        origin.project = projectOf(*review.session);
        origin.startCommit = review.history ? review.history->start : std::nullopt;
        origin.forkOf = review.session->info().address();
    };
    SP_TRY(Origin::edit(checkpoints, note, call));
    if (const Side &start = review.work.before; !start.commit && !start.mayHoldWork && !start.isNothing()) {
        const Descriptor lock = SP_TRY(checkpoints.lock(call));
        Snapshot inherited = *start.snapshot;
        // The fork's git folder is another, so the source's branches would all seem to have been deleted.
        std::erase_if(inherited.items, [](const TreeItem &item) { return isInGitFolder(item.file); });
        inherited.omissions.push_back(
            {path::below(review.folder, ".git"), "Only its hooks and any unusual configuration are listed."});
        inherited.sort();
        for (const TreeItem &item : inherited.items) {
            if (item.contents)
                SP_TRY(checkpoints.contents()->put(SP_TRY(start.load(*item.contents))));
        }
        SP_TRY(checkpoints.keep(KeptState::Inherited, inherited));
    }
    return {};
}

} // namespace

SandboxSpec specOfFork(SandboxSpec spec, const SessionInfo &source, const HostHandle &host)
{
    if (const std::string name = source.name + "-fork-" + randomHex(4); spec.name.empty() && checkName(name))
        spec.name = name;
    if (source.host != host.name() || !(spec.image + spec.runtime).empty())
        return spec;
    if (host.choices().runtimeAndTenant) {
        spec.runtime = source.runtime;
        spec.tenant = source.tenant;
    } else if (host.choices().image) {
        spec.image = source.runtime;
    }
    return spec;
}

Result<Fork> forkSession(const std::shared_ptr<SessionHandle> &source, const Version &state, HostHandle &host,
                         const SandboxSpec &spec, const Call &call)
{
    if (!spec.workspace.empty() || (spec.profile && spec.profile->mountsProject))
        return fail(ErrorKind::Invalid,
                    "A fork needs a workspace of its own, and that profile shares a folder of yours.");
    if (!host.createOptions())
        return fail(ErrorKind::Unsupported, "Sandpiper cannot create sandboxes on " + host.name() + ".", {},
                    "Choose another host, such as “local”.");
    SP_TRY(host.checkSpec(spec, call));
    const Review review = SP_TRY(Review::open(source, Depth::Quick, call));
    SP_TRY(makePrivateFolder(review.workspace.checkpoints().file("forking")));
    ForkFiles files(SP_TRY(ScratchFolder::makeIn(review.workspace.checkpoints().file("forking"))), call);
    SP_TRY(gather(review, state, files, call));

    NewSession made = SP_TRY(host.create(spec, call, HostHandle::Baseline::None));
    const std::shared_ptr<SessionHandle> fork = SP_TRY(host.open(made.info, FileView::Live));
    const auto fill = [&]() -> Result<void> {
        if (made.info.workDir == "/" || made.info.hasSuppliedFiles)
            return fail(ErrorKind::Unsupported, "The new sandbox has no work directory of its own for the files.");
        SP_TRY(files.sendTo(*fork, "Copy the files of " + source->info().address()));
        return inherit(review, fork, call);
    };
    if (const Result<void> filled = fill(); !filled) {
        ignoreFailure(
            fork->change(fork->allows(Ability::Purge) ? Ability::Purge : Ability::Remove, Call().within(1min)));
        return Failure(filled.error());
    }
    host.takeFirstCheckpoint(made, call);
    return Fork{std::move(made), std::move(files.omissions)};
}

} // namespace sandpiper
