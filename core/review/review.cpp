#include "core/review/review.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/gate/host_handle.h"
#include "core/git/ignore_rules.h"
#include "core/review/first_names.h"
#include "core/store/session_figures.h"
#include "core/workspace/history/origin.h"
#include "core/workspace/path_rules.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

Result<std::vector<OtherTip>> otherTipsOf(const History &history, std::optional<Timestamp> createdAt, const Call &call)
{
    const RepositoryCopy &repository = *history.repository;
    const std::optional<GitRefs> &starting = repository.startingRefs();
    std::set<ObjectId> known = starting ? idsIn(*starting) : std::set<ObjectId>();
    for (const auto &[ref, value] : repository.refs()) {
        if (const std::optional<ObjectId> id = resolveRef(repository.refs(), ref); id && !canHoldWork(ref))
            known.insert(*id);
    }
    if (history.start)
        known.insert(*history.start);
    std::ranges::transform(history.commits, std::inserter(known, known.end()), &GitCommit::id);

    std::vector<OtherTip> tips;
    for (const auto &[ref, value] : repository.refs()) {
        const std::optional<ObjectId> id = resolveRef(repository.refs(), ref);
        const std::optional<ObjectId> commit =
            id && !known.contains(*id) ? commitNamedBy(repository.objects(), *id) : std::nullopt;
        // Unless Sandpiper made the git folder, only its date tells a commit from one that came with the repository.
        const auto isRecent = [&](const GitCommit &one) {
            return starting || (createdAt && one.committedAt + 1s > *createdAt);
        };
        if (!commit || !readGitCommit(repository.objects(), *commit).map(isRecent).value_or(false))
            continue;
        const std::vector<GitCommit> commits = SP_TRY(repository.commitsSince(known, *commit, call));
        std::ranges::transform(commits, std::inserter(known, known.end()), &GitCommit::id);
        if (!commits.empty())
            tips.push_back({ref, *id, *commit, commits.size()});
    }
    return tips;
}

/// Returns the files that the commits change, and that no comparison of working files would show.
Result<std::vector<std::string>> committedOutOfSight(const Review &review, const History &history, const Call &call)
{
    const Snapshot &present = *review.work.after.snapshot;
    GitTrees trees(history.repository->objects());
    const GitTrees::Tree start = SP_TRY(trees.ofCommit(history.start));
    std::optional<GitIndex> index;
    std::set<std::string> listed;
    for (const std::vector<Change> *changes : {&review.work.changes, &review.work.earlier})
        std::ranges::transform(*changes, std::inserter(listed, listed.end()), &Change::file);
    std::vector<std::string> files;
    for (const auto &[name, was, is] : SP_TRY(trees.differences(start, SP_TRY(trees.ofCommit(history.head)), call))) {
        const std::string file = path::below(review.folder, name);
        if (const TreeItem *item = present.find(file)) {
            // It was so from the start: an edit of the user's own was committed, or git was told to forget the file.
            if (!listed.contains(file) && item->isKept() && item->type != FileType::Folder
                && (!is || item->contents == is->id))
                files.push_back(file);
            continue;
        }
        if (!is)
            continue;
        if (!index)
            index.emplace(SP_TRY(history.repository->record("index", call)));
        if (present.isBlindTo(file) || index->skips(name)
            || (is->mode == GitTreeEntry::linkMode && !present.showsLinks))
            files.push_back(file);
    }
    return files;
}

std::vector<std::string> warningsOf(const Review &review, const Call &call)
{
    if (!review.history)
        return {"Its git history could not be read. " + review.history.error().message};
    const History &history = *review.history;
    const GitRefs inBaseline = refsIn(*review.work.before.snapshot, review.folder);
    if (!history.head || !history.repository->objects().has(*history.head)) {
        const bool isLost = resolveRef(inBaseline, "HEAD") && !review.workspace.isGone();
        return isLost ? std::vector<std::string>{"Its git history has been deleted."} : std::vector<std::string>();
    }

    std::vector<std::string> warnings;
    if (history.start && !history.continues(*history.start)) {
        const auto lost = history.repository->commitsSince({*history.head}, *history.start, call);
        if (!lost || !lost->empty())
            warnings.push_back(fmt::format("History was rewritten: its branch no longer has {} that it started with.",
                                           lost ? counted(lost->size(), "commit") : "the commits"));
    }
    if (const auto unseen = committedOutOfSight(review, history, call); unseen && !unseen->empty())
        warnings.push_back("Its commits also change " + firstNames(*unseen)
                           + ", which its working files do not show as changed.");
    if (!history.repository->record("MERGE_HEAD", call).value_or("").empty())
        warnings.emplace_back("It is in the middle of a merge, so its files may have conflict markers.");
    std::vector<std::string> deleted;
    for (const auto &[ref, value] : history.repository->startingRefs().value_or(inBaseline)) {
        if ((ref.starts_with("refs/heads/") || ref.starts_with("refs/tags/"))
            && !history.repository->refs().contains(ref))
            deleted.push_back(ref.substr(ref.find('/', ref.find('/') + 1) + 1));
    }
    if (!deleted.empty())
        warnings.push_back("It deleted these branches or tags: " + firstNames(deleted) + ".");
    std::vector<std::string> others;
    others.reserve(history.otherTips.size());
    for (const OtherTip &tip : history.otherTips)
        others.push_back(tip.ref.substr(tip.ref.find('/') + 1));
    if (!others.empty())
        warnings.push_back("It has commits that its own branch lacks, in " + firstNames(others) + ".");
    return warnings;
}

/// Git ignores no file that it tracks.
void dropTracked(std::set<std::string> &ignored, const Review &review)
{
    GitTrees trees(review.history->repository->objects());
    for (const std::optional<ObjectId> &commit : {review.history->start, review.history->head}) {
        const GitTrees::Tree tree = trees.ofCommit(commit).value_or(std::nullopt);
        std::erase_if(ignored, [&](const std::string &file) {
            return trees.find(tree, pathWithin(file, review.folder).value_or("")).value_or(std::nullopt).has_value();
        });
    }
}

Result<std::set<std::string>> ignoredIn(const Review &review)
{
    std::vector<std::string> files;
    for (const Change &change : review.work.changes) {
        if (canBeTaken(change))
            files.push_back(change.file());
        if (change.status() == ChangeStatus::Renamed)
            files.push_back(change.before->file);
    }
    std::set<std::string> ignored;
    if (files.empty() || review.work.before.isNothing())
        return ignored;
    ignored = SP_TRY(ignoredAmong(files, SP_TRY(ignoreFilesOf(review.work.before))));
    if (review.history && review.history->repository)
        dropTracked(ignored, review);
    // Moving a file of the project to an ignored place hides nothing.
    for (const Change &change : review.work.changes) {
        if (change.status() == ChangeStatus::Renamed && !ignored.contains(change.before->file))
            ignored.erase(change.file());
    }
    return ignored;
}

} // namespace

Result<History> History::read(const Workspace &workspace, const std::string &folder, const Call &call)
{
    const Result<std::shared_ptr<RepositoryCopy>> repository = workspace.repositories().at(folder, call);
    if (failedWith(repository, ErrorKind::NotFound)) {
        const bool isMain = workspace.isGone() && folder == workspace.repositories().mainFolder();
        const std::optional<ObjectId> start = SP_TRY(Origin::load(workspace.checkpoints())).startCommit;
        return History{.start = isMain ? start : std::nullopt};
    }
    History history{SP_TRY(repository)};
    history.head = history.repository->head();
    if (const std::optional<StartCommit> start = SP_TRY(workspace.repositories().startCommit(folder, call));
        start && start->source != StartCommit::FirstCommit)
        history.start = start->id;
    if (history.head)
        history.commits = SP_TRY(history.repository->commitsSince(
            history.start ? std::set{*history.start} : std::set<ObjectId>(), *history.head, call));
    history.otherTips = SP_TRY(otherTipsOf(history, workspace.createdAt(), call));
    return history;
}

bool History::continues(const ObjectId &commit) const
{
    const auto followsIt = [&commit](const GitCommit &one) { return std::ranges::count(one.parents, commit) > 0; };
    return head == commit || std::ranges::any_of(commits, followsIt);
}

Result<Review> Review::open(const std::shared_ptr<SessionHandle> &session, Depth depth, const Call &call)
{
    const Workspace workspace = workspaceOf(session);
    // The commits are read before the files, so that a commit made meanwhile does not look undone.
    if (!session->isRecord()) {
        SP_TRY(session->fileSource());
        ignoreFailure(workspace.repositories().at({}, call));
    }
    Comparison work = SP_TRY(workspace.compare({Version::Start}, {Version::Present}, depth, call));
    const std::string folder = workspace.repositories().mainFolder();
    Review review{session, workspace, std::move(work), folder, History::read(workspace, folder, call)};
    review.warnings = warningsOf(review, call);
    review.ignored = SP_TRY(ignoredIn(review));
    SP_TRY(call.check());
    return review;
}

Result<Comparison> Review::changesOf(const GitCommit &commit, const Call &call) const
{
    const std::shared_ptr<RepositoryCopy> repository = SP_TRY(history).repository;
    const std::shared_ptr<ObjectStore> objects(repository, &repository->objects());
    const std::optional<ObjectId> parent = commit.firstParent();
    const GitTrees::Tree before = SP_TRY(GitTrees(*objects).ofCommit(parent));
    Comparison comparison =
        SP_TRY(compareTrees(objects, folder, before, commit.tree, SP_TRY(workspace.riskRules()), call));
    comparison.before.title = parent ? "commit " + shortHexOf(*parent) : "an empty repository";
    comparison.after.title = "commit " + shortHexOf(commit.id);
    return comparison;
}

std::string Review::digest() const
{
    std::string text = history && history->head ? hexOf(*history->head) : "";
    // Once a sandbox that committed nothing is removed, its git folder is gone, and that is no change.
    if (history && history->head == history->start)
        text.clear();
    for (const Change &change : work.changes) {
        if (canBeTaken(change) && !isOptional(change))
            text += change.file() + '\0' + (change.after ? digestOf(*change.after) : "") + '\0';
    }
    return fingerprint(text);
}

Result<Checkpoint> Review::finish(const Call &call) const
{
    if (workspace.isGone())
        return fail(ErrorKind::Conflict, "The session is gone, so there will be nothing new to review.");
    const Descriptor lock = SP_TRY(workspace.checkpoints().lock(call));
    Checkpoint added =
        SP_TRY(workspace.checkpoints().add(*work.after.snapshot, {.trigger = CheckpointTrigger::Review}, call));
    ignoreFailure(FigureLog(session->host().journal()).noteReviewed(session->info(), {}));
    return added;
}

bool canBeTaken(const Change &change)
{
    const auto isFileOrLink = [](const TreeItem *item) {
        return item && item->role == TreeItem::Itself && (item->type == FileType::File || item->type == FileType::Link);
    };
    return (isFileOrLink(change.before) || isFileOrLink(change.after)) && !isInGitFolder(change.file());
}

Result<Comparison> compareSessions(const std::shared_ptr<SessionHandle> &other, const SessionHandle &session,
                                   Side present, const Call &call)
{
    const Workspace workspace = workspaceOf(other);
    Side theirs = SP_TRY(workspace.present(Depth::Quick, call));
    theirs.title = other->info().address();
    present.title = session.info().address();
    theirs.at = present.at = std::nullopt;
    Comparison comparison =
        SP_TRY(compareSides(std::move(theirs), std::move(present), SP_TRY(workspace.riskRules()), call));
    // These differ by their times and names even between two copies of one project.
    std::erase_if(comparison.changes, [](const Change &change) {
        return change.item().role != TreeItem::Itself
               || (isInGitFolder(change.file()) && !contains(change.file(), "/hooks/"));
    });
    comparison.caveats.insert(comparison.caveats.begin(),
                              "Branches, git's settings and installed packages are not compared between sessions.");
    return comparison;
}

} // namespace sandpiper
