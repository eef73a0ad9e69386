#include "core/review/repository_take.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/git/ignore_rules.h"
#include "core/review/tree_builder.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

std::vector<std::string> objectFoldersOf(const History &history, const CommitImport &destination)
{
    std::vector<std::string> folders =
        history.repository ? history.repository->objects().folders() : std::vector<std::string>();
    std::ranges::move(destination.objectFolders(), std::back_inserter(folders));
    return folders;
}

Failure historyRewritten(const std::string &branch)
{
    return fail(ErrorKind::Exists,
                "The commits do not continue " + branch
                    + ": the sandbox has rewritten its history, or moved to another branch.",
                {}, "Choose another branch name for the new commits.");
}

Failure alreadyTaken(const PastTake &earlier, const std::string &what)
{
    return fail(ErrorKind::Exists,
                fmt::format("An earlier take put {} on {}, so its history would have what you leave out.", what,
                            earlier.branch),
                {}, "Choose another branch name.");
}

std::string longerNameFor(const std::string &branch, const std::string &ref)
{
    const std::string name = replacedAll(ref.substr(ref.find('/', ref.find('/') + 1) + 1), "/", "-");
    const std::string longer = branch + (ref.starts_with("refs/stashes/") ? "-stash-" : "-") + name;
    return CommitImport::checkBranchName(longer) ? longer : branch + "-" + fingerprint(ref);
}

} // namespace

RepositoryTake::RepositoryTake(const Review &review, const ChosenWork &chosen, const TakeRequest &request,
                               const TakePart &part, CommitImport destination, const Call &call)
    : m_review(review)
    , m_chosen(chosen)
    , m_request(request)
    , m_part(part)
    , m_history(part.history)
    , m_destination(std::move(destination))
    , m_call(call)
    , m_objects({}, objectFoldersOf(m_history, m_destination))
    , m_trees(m_objects)
{}

Result<void> RepositoryTake::run(TakeReport &report, TakeLog &log)
{
    const bool isWhole = m_chosen.isWhole && !m_request.isOneCommit;
    const std::optional<PastTake> earlier = SP_TRY(earlierTakeAs(m_request.branch, m_history.head, log));
    const std::optional<Planned> main =
        SP_TRY(isWhole && m_history.head ? planCommits(earlier, report) : planChosenParts(earlier, report));
    if (main)
        SP_TRY(write(*main, report, log));
    if (m_history.head && isAmong("", m_request.paths))
        noteTips(log);

    bool hasMain = main.has_value();
    for (const OtherTip &tip : isWhole ? m_history.otherTips : std::vector<OtherTip>()) {
        const bool isMain = !hasMain && !tip.ref.starts_with("refs/stashes/");
        SP_TRY(write(SP_TRY(planOtherTip(tip, isMain, log)), report, log));
        log.tips.insert(tip.id);
        hasMain |= isMain;
    }
    return {};
}

/// Notes each ref that has moved and has nothing which HEAD lacks.
void RepositoryTake::noteTips(TakeLog &log) const
{
    const GitRefs &refs = m_history.repository->refs();
    const std::set<ObjectId> old = idsIn(m_history.repository->startingRefs().value_or(refs));
    for (const ObjectId &id : idsIn(refs)) {
        if (!old.contains(id) && std::ranges::count(m_history.otherTips, id, &OtherTip::id) == 0)
            log.tips.insert(id);
    }
}

/// Only a branch that an earlier take made, and that nobody has touched since, is ever moved, and only forwards.
Result<std::optional<PastTake>> RepositoryTake::earlierTakeAs(const std::string &branch, std::optional<ObjectId> wanted,
                                                              const TakeLog &log) const
{
    const std::optional<ObjectId> present = m_destination.tipOf(branch);
    if (!present)
        return std::nullopt;
    const auto isIt = [&](const PastTake &take) { return take.branch == branch && take.tip == present; };
    if (const auto earlier = std::ranges::find_if(log.branches, isIt); earlier != log.branches.end())
        return *earlier;
    // Nothing is lost by going on from a branch that is exactly at the sandbox's own commit.
    if (present == wanted && present != m_history.start)
        return PastTake{m_part.workTree, branch, *present, m_history.start, present};
    return fail(ErrorKind::Exists, "There is already a branch named " + branch + ".", {}, "Choose another name.");
}

Result<std::optional<RepositoryTake::Planned>> RepositoryTake::planCommits(const std::optional<PastTake> &earlier,
                                                                           TakeReport &report)
{
    const ObjectId head = m_history.head.value();
    if (earlier && earlier->head && earlier->head != m_history.start && !m_history.continues(*earlier->head))
        return historyRewritten(earlier->branch);
    TreeBuilder builder(m_review, m_part.folder, m_history, m_objects, m_call);
    const ObjectId tree = SP_TRY(builder.uncommitted(SP_TRY(unignoredFiles(head, report))));
    std::ranges::copy(builder.omissions(), std::back_inserter(report.omissions));
    const size_t files = SP_TRY(m_trees.differences(SP_TRY(m_trees.ofCommit(head)), tree, m_call)).size();
    if (!earlier && head == m_history.start && files == 0)
        return std::nullopt;

    // A commit that an earlier take made stays in the history, so that the branch only ever moves forwards.
    std::vector<ObjectId> parents;
    if (earlier && earlier->tip != earlier->head)
        parents.push_back(earlier->tip);
    if (parents.empty() || (earlier->head != head && earlier->base != head))
        parents.push_back(head);
    const bool isUnchanged = parents.size() == 1 && SP_TRY(m_trees.ofCommit(parents.front())) == tree;
    const ObjectId tip = isUnchanged
                             ? parents.front()
                             : SP_TRY(commit(tree, parents, parents.size() == 1 ? "Uncommitted work" : "More work"));
    return Planned{{m_part.workTree, m_request.branch, tip, earlier ? earlier->base : m_history.start, head},
                   {.commits = m_history.commits.size(), .files = files}};
}

Result<std::optional<RepositoryTake::Planned>> RepositoryTake::planChosenParts(const std::optional<PastTake> &earlier,
                                                                               TakeReport &report)
{
    const auto isAtHand = [this](std::optional<ObjectId> id) { return id && m_objects.has(*id); };
    std::optional<ObjectId> base = m_destination.head();
    if (earlier)
        base = earlier->base;
    else if (isAtHand(m_history.start))
        base = m_history.start;
    else if (const std::optional<ObjectId> first = m_review.work.before.commit;
             first && m_destination.hasCommit(*first))
        base = first;

    TreeBuilder builder(m_review, m_part.folder, m_history, m_objects, m_call);
    TreeUpdates updates =
        SP_TRY(builder.updatesOf(base, SP_TRY(unignoredFiles(m_history.head ? m_history.head : base, report))));
    SP_TRY(reportMovedSubmodules(report));
    std::ranges::copy(builder.omissions(), std::back_inserter(report.omissions));
    if (earlier)
        SP_TRY(keepUpWith(*earlier, updates));
    const std::optional<ObjectId> parent = earlier ? earlier->tip : base;
    const GitTrees::Tree before = SP_TRY(m_trees.ofCommit(parent));
    const ObjectId tree = SP_TRY(m_trees.updated(before, updates));
    const size_t files = SP_TRY(m_trees.differences(SP_TRY(m_trees.ofCommit(base)), tree, m_call)).size();
    if (!earlier && files == 0)
        return std::nullopt;
    const std::vector<ObjectId> parents = parent ? std::vector{*parent} : std::vector<ObjectId>();
    const ObjectId tip = before == tree ? parent.value() : SP_TRY(commit(tree, parents, "Work"));
    return Planned{{m_part.workTree, m_request.branch, tip, base, earlier ? earlier->head : std::nullopt},
                   {.files = files, .isChosenParts = true}};
}

/// A baseline may have no ignore rules, or older ones, so the user's present rules have their say on new files too.
Result<std::vector<WorkFile>> RepositoryTake::unignoredFiles(std::optional<ObjectId> commit, TakeReport &report)
{
    const GitTrees::Tree tracked = SP_TRY(m_trees.ofCommit(commit));
    std::optional<IgnoreRules> rules;
    std::vector<WorkFile> files;
    for (const WorkFile &chosen : m_part.files) {
        const std::string name = pathWithin(chosen.file, m_part.folder).value();
        const bool isNew = !chosen.before && !chosen.isPicked && !SP_TRY(m_trees.find(tracked, name));
        if (isNew && !rules)
            rules.emplace(SP_TRY(IgnoreRules::of(fileExists(m_part.workTree) ? m_part.workTree : m_part.gitFolder,
                                                 path::parent(m_destination.objectFolders().front()), {})));
        if (isNew && SP_TRY(rules->ignores(name)))
            report.omissions.push_back({chosen.file,
                                        "Your repository ignores it, so it was left out. Name it to take it.",
                                        Omission::Withheld});
        else
            files.push_back(chosen);
    }
    return files;
}

Result<void> RepositoryTake::reportMovedSubmodules(TakeReport &report)
{
    if (!m_history.head || m_history.head == m_history.start)
        return {};
    const GitTrees::Tree start = SP_TRY(m_trees.ofCommit(m_history.start));
    for (const auto &[name, was, is] :
         SP_TRY(m_trees.differences(start, SP_TRY(m_trees.ofCommit(m_history.head)), m_call))) {
        const std::string folder = path::below(m_part.folder, name);
        if ((is ? is : was).value().mode == GitTreeEntry::submoduleMode && isAmong(folder, m_request.paths))
            report.omissions.push_back({folder, "The sandbox's commits change this submodule's commit, which one "
                                                "commit of the chosen parts cannot record."});
    }
    return {};
}

/// Undoes on the branch what the sandbox has undone since the earlier take.
Result<void> RepositoryTake::keepUpWith(const PastTake &earlier, TreeUpdates &updates)
{
    if (m_request.choice.leavesOutAny() && earlier.head && earlier.head != earlier.base)
        return alreadyTaken(earlier, "the sandbox's commits");
    SP_TRY(checkLeftOutHunks(earlier));
    std::set<std::string> chosen;
    std::ranges::transform(m_part.files, std::inserter(chosen, chosen.end()), &WorkFile::file);
    const GitTrees::Tree base = SP_TRY(m_trees.ofCommit(earlier.base));
    for (const auto &[name, was, is] :
         SP_TRY(m_trees.differences(base, SP_TRY(m_trees.ofCommit(earlier.tip)), m_call))) {
        const std::string file = path::below(m_part.folder, name);
        if (m_chosen.leftOut.contains(file))
            return alreadyTaken(earlier, printable(file));
        const bool isSubmodule = is && is->mode == GitTreeEntry::submoduleMode;
        if (!m_chosen.notAsked.contains(file) && isAmong(file, m_request.paths) && !isSubmodule
            && !chosen.contains(file))
            updates.try_emplace(name, was);
    }
    return {};
}

Result<void> RepositoryTake::checkLeftOutHunks(const PastTake &earlier)
{
    const GitTrees::Tree tree = SP_TRY(m_trees.ofCommit(earlier.tip));
    for (const WorkFile &chosen : m_part.files) {
        const auto entry = chosen.leftOutHunks.empty()
                               ? std::nullopt
                               : SP_TRY(m_trees.find(tree, pathWithin(chosen.file, m_part.folder).value()));
        if (!entry || entry->isFolder())
            continue;
        const std::string before = SP_TRY(m_review.work.before.contentsOf(chosen.before));
        for (const Hunk &hunk : SP_TRY(hunksBetween(before, SP_TRY(m_objects.get(entry->id, Snapshot::maxFileSize))))) {
            if (chosen.leftOutHunks.contains(hunk.id))
                return alreadyTaken(earlier, "more of " + printable(chosen.file));
        }
    }
    return {};
}

Result<RepositoryTake::Planned> RepositoryTake::planOtherTip(const OtherTip &tip, bool isMain, const TakeLog &log) const
{
    const std::string branch = isMain ? m_request.branch : longerNameFor(m_request.branch, tip.ref);
    if (const std::optional<PastTake> earlier = SP_TRY(earlierTakeAs(branch, tip.commit, log))) {
        const std::vector<GitCommit> since =
            SP_TRY(m_history.repository->commitsSince({earlier->tip}, tip.commit, m_call));
        if (!History{.head = tip.commit, .commits = since}.continues(earlier->tip))
            return historyRewritten(branch);
    }
    return Planned{{m_part.workTree, branch, tip.commit, m_history.start, tip.commit}, {.commits = tip.commits}};
}

Result<ObjectId> RepositoryTake::commit(const ObjectId &tree, const std::vector<ObjectId> &parents,
                                        std::string_view what)
{
    const std::string usual = fmt::format("{} from {}", what, m_review.session->info().address());
    return putGitCommit(m_objects, tree, parents, m_destination.author(),
                        trimmed(m_request.message).empty() ? usual : m_request.message);
}

Result<void> RepositoryTake::write(Planned planned, TakeReport &report, TakeLog &log)
{
    const PastTake &take = planned.take;
    const std::optional<ObjectId> present = m_destination.tipOf(take.branch);
    planned.outcome.repository = take.repository;
    planned.outcome.branch = take.branch;
    planned.outcome.hasMoved = present != take.tip;
    if (take.base && !m_destination.hasCommit(*take.base))
        report.notes.push_back(
            fmt::format("Your repository did not have {}, from which the work started, so {} also has "
                        "earlier commits that were not in the review.",
                        shortHexOf(*take.base), take.branch));
    else if (!take.base && m_destination.head() && take.head && !present
             && !m_destination.hasCommit(m_history.commits.empty() ? *take.head : m_history.commits.front().id))
        report.notes.push_back("The sandbox began a history of its own, so " + take.branch
                               + " has no commit in common with yours. "
                                 "One commit of the work would build on your HEAD instead.");
    if (planned.outcome.hasMoved && !m_request.isDryRun) {
        SP_TRY(m_destination.copy(m_objects, take.tip, m_call));
        SP_TRY(checkNewSubmodules(take.tip));
        SP_TRY(m_destination.setBranch(take.branch, take.tip, present));
    }
    std::erase_if(log.branches, [&take](const PastTake &old) {
        return old.repository == take.repository && old.branch == take.branch;
    });
    log.branches.insert(report.branches.empty() ? log.branches.begin() : log.branches.end(), take);
    report.branches.push_back(std::move(planned.outcome));
    return {};
}

/// Once a commit makes a folder a submodule, even `git status` above it obeys the .git there.
Result<void> RepositoryTake::checkNewSubmodules(const ObjectId &tip) const
{
    for (const std::string &submodule :
         m_part.isShared ? SP_TRY(m_destination.submodulesAddedBy(tip)) : std::vector<std::string>()) {
        if (const std::string folder = path::join(m_part.workTree, submodule); fileExists(folder + "/.git"))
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

} // namespace sandpiper
