#include "core/review/take.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/review/first_names.h"
#include "core/review/repository_take.h"
#include "core/store/session_figures.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

/// Sorts the chosen files by the repositories that they belong to, and finds the user's repository for each.
class TakePlan
{
public:
    TakePlan(const Review &review, const TakeRequest &request, const Call &call)
        : m_review(review)
        , m_request(request)
        , m_call(call)
        , m_main(review.folder)
    {}

    Result<std::map<std::string, TakePart>> make(const ChosenWork &chosen, std::vector<Omission> &omissions)
    {
        m_private = SP_TRY(privateRepositoriesOf(*m_review.session));
        m_isRemote = SP_TRY(m_review.session->host().privateGitOf(m_review.session->info().id).load()).isRemote;
        for (const auto &[folder, repository] : m_private)
            SP_TRY(add(folder));
        // A shared folder of several repositories is not one itself.
        if (m_private.empty() || SP_TRY(m_review.history).repository)
            SP_TRY(add(m_main));

        for (const WorkFile &file : chosen.files) {
            if (TakePart *part = SP_TRY(partFor(file.file)))
                part->files.push_back(file);
            else
                omissions.push_back({file.file, "It is not in a repository.", Omission::Withheld});
        }
        return std::move(m_parts);
    }

private:
    Result<void> add(const std::string &folder)
    {
        if (m_parts.contains(folder))
            return {};
        History history =
            SP_TRY(folder == m_main ? m_review.history : History::read(m_review.workspace, folder, m_call));
        TakePart part{folder, std::move(history)};
        const std::optional<ObjectId> headOfFiles = resolveRef(refsIn(*m_review.work.after.snapshot, folder), "HEAD");
        if (headOfFiles && part.history.head && headOfFiles != part.history.head)
            return fail(ErrorKind::Failed, "The sandbox made a commit while it was being read.", {}, "Try again.");
        if (headOfFiles && !part.history.head && headOfFiles != part.history.start && !m_request.isOneCommit)
            return fail(ErrorKind::NotFound, "The sandbox is gone, and Sandpiper has no copy of its commits.", {},
                        "Its files can still be taken, as one commit.");

        const SessionHandle &session = *m_review.session;
        const auto own = m_private.find(folder);
        const std::optional<std::string> within = folder == m_main ? "" : pathWithin(folder, m_main);
        const bool isInProject = within && !folder.starts_with('/');
        if (own != m_private.end() && !m_isRemote && (m_request.into.empty() || !isInProject)) {
            part.workTree = own->second.workTree;
            part.gitFolder = own->second.commonFolder;
        } else if (const std::string top = m_request.into.empty() ? defaultFolderFor(session) : m_request.into;
                   !top.empty()) {
            part.gitFolder = part.workTree = path::resolve(top, isInProject ? *within : "");
        } else {
            return fail(ErrorKind::Invalid, "Sandpiper does not know which repository of yours this work is for.", {},
                        "Name a clone of it on this computer (--into).");
        }
        const SessionInfo &info = session.info();
        const bool isSupplied = info.suppliedFolder.empty() || path::isWithin(part.workTree, info.suppliedFolder);
        part.isShared = own != m_private.end() ? !own->second.isForCopy : info.hasSuppliedFiles && isSupplied;
        m_parts.emplace(folder, std::move(part));
        return {};
    }

    Result<TakePart *> partFor(const std::string &file)
    {
        std::string folder = path::above(file);
        while (!folder.empty() && !m_parts.contains(folder))
            folder = path::above(folder);
        if (!m_parts.contains(folder))
            return nullptr;
        TakePart &part = m_parts.at(folder);
        if (!part.history.repository)
            return &part;
        GitTrees &trees = m_trees.try_emplace(folder, part.history.repository->objects()).first->second;
        if (!m_heads.contains(folder))
            m_heads[folder] = trees.ofCommit(part.history.head).value_or(std::nullopt);
        const auto submodule =
            trees.submoduleAround(m_heads[folder], pathWithin(file, folder).value()).value_or(std::nullopt);
        if (!submodule)
            return &part;
        SP_TRY(add(path::below(folder, *submodule)));
        return partFor(file);
    }

    const Review &m_review;
    const TakeRequest &m_request;
    const Call &m_call;
    std::string m_main;
    std::map<std::string, PrivateRepository> m_private;
    bool m_isRemote = false;
    std::map<std::string, TakePart> m_parts;
    std::map<std::string, GitTrees> m_trees;
    std::map<std::string, GitTrees::Tree> m_heads;
};

Result<void> takeParts(const Review &review, const ChosenWork &chosen, const TakeRequest &request, TakeReport &report,
                       TakeLog &log, const Call &call)
{
    const std::map<std::string, PrivateRepository> own = SP_TRY(privateRepositoriesOf(*review.session));
    for (const auto &[folder, part] : SP_TRY(TakePlan(review, request, call).make(chosen, report.omissions))) {
        const bool isMain = folder == review.folder;
        if (!isMain && part.files.empty() && part.history.commits.empty() && part.history.otherTips.empty())
            continue;
        // The .git of a submodule that the sandbox added to a shared folder is the sandbox's, and not the user's.
        const bool isUsers = isMain || own.contains(folder) || !part.isShared;
        Result<CommitImport> destination = isUsers ? CommitImport::open(part.gitFolder) : Failure(Error());
        if (destination)
            SP_TRY(RepositoryTake(review, chosen, request, part, std::move(*destination), call).run(report, log));
        else if (isMain)
            return Failure(destination.error());
        else
            report.omissions.push_back({folder, "It is a submodule that your repository does not have checked out."});
    }
    return {};
}

void addNotes(const Review &review, const ChosenWork &chosen, TakeReport &report)
{
    std::vector<std::string> parts;
    if (!chosen.leftOut.empty())
        parts.push_back(counted(chosen.leftOut.size(), "file"));
    if (chosen.leftOutHunks > 0)
        parts.push_back(counted(chosen.leftOutHunks, "hunk"));
    if (!parts.empty())
        report.notes.push_back("Left out, as chosen in the review: " + joined(parts, " and ") + ".");
    if (chosen.lostChoices > 0)
        report.notes.push_back(lostChoicesText(chosen.lostChoices));
    if (!chosen.optional.empty())
        report.notes.push_back(fmt::format(
            "Left out unless chosen: {} that your rules ignore{}: {}.", counted(chosen.optional.size(), "file"),
            review.work.earlier.empty() ? "" : ", or that were already there at " + review.work.before.title,
            firstNames(chosen.optional)));
    if (!review.work.after.caveat.empty())
        report.notes.push_back(review.work.after.caveat);
}

} // namespace

std::string TakenBranch::text(bool isDryRun) const
{
    std::vector<std::string> parts;
    if (commits > 0)
        parts.push_back(counted(commits, "commit") + " from the sandbox");
    if (files == 0 && parts.empty() && !isChosenParts)
        parts.emplace_back("the commit that the sandbox has checked out");
    else if (files > 0 || parts.empty())
        parts.push_back((isChosenParts ? "the chosen changes to " : "the uncommitted changes to ")
                        + counted(files, "file"));
    return fmt::format("{} in {} {} {}.", printable(branch), printable(repository),
                       !hasMoved  ? "already has"
                       : isDryRun ? "would have"
                                  : "now has",
                       joined(parts, ", and "));
}

std::string lostChoicesText(size_t count)
{
    return "You left out " + counted(count, "file")
           + " that the changes no longer have. If the agent moved those lines elsewhere, they are taken.";
}

std::string defaultBranchFor(const SessionInfo &session)
{
    return branchFor(session.name);
}

std::string defaultFolderFor(const SessionHandle &session)
{
    const std::string project = projectOf(session);
    const TakeLog log = ReviewStore(session.host().checkpointsOf(session.info().id)).takes().value_or(TakeLog());
    return project.empty() && !log.branches.empty() ? log.branches.front().repository : project;
}

Result<TakeReport> takeWork(const Review &review, const TakeRequest &request, const Call &call)
{
    const SessionInfo &info = review.session->info();
    TakeRequest named = request;
    if (named.branch.empty())
        named.branch = defaultBranchFor(info);
    SP_TRY(CommitImport::checkBranchName(named.branch));
    if (!isUtf8(request.message) || contains(request.message, std::string_view("\0", 1)))
        return fail(ErrorKind::Invalid, "A commit's message must be UTF-8 text.");

    const ChosenWork chosen = SP_TRY(ChosenWork::of(review, request.choice, request.paths));
    const ReviewStore store(review.workspace.checkpoints());
    TakeLog log = SP_TRY(store.takes());
    TakeReport report{.omissions = chosen.omissions};
    const Result<void> taken = takeParts(review, chosen, named, report, log, call);
    if (taken && lossesAmong(report.omissions).empty() && !chosen.isOfSomePaths) {
        log.digest = review.digest();
        log.choice = request.choice.digest();
    }
    // A branch that was written before a failure must be known to the next take.
    if (!request.isDryRun && !report.branches.empty())
        SP_TRY(store.save(log, call));
    for (const TakenBranch &branch : report.branches) {
        if (branch.hasMoved && !request.isDryRun)
            review.session->host().record(
                activityOf(info, ActivityKind::Action, Actor::Operator,
                           fmt::format("Take its work as {} in {}", branch.branch, branch.repository)));
    }
    SP_TRY(taken);
    if (!request.isDryRun && !report.branches.empty() && !chosen.isOfSomePaths)
        ignoreFailure(FigureLog(review.session->host().journal()).noteReviewed(info, report.branches.front().branch));

    addNotes(review, chosen, report);
    if (report.branches.empty() && lossesAmong(report.omissions).empty())
        return fail(ErrorKind::NotFound,
                    chosen.isWhole
                        ? info.address() + " has made no commits, and has no changes that your repository lacks."
                        : "None of the chosen parts differs from your repository.",
                    {}, joined(report.notes, " "));
    return report;
}

} // namespace sandpiper
