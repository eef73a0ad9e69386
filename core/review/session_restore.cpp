#include "core/review/session_restore.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/workspace/path_rules.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

Result<std::vector<RestoreStep>> planFor(const SessionInfo &session, const Side &target, const Side &present,
                                         const std::set<std::string> &chosen, const Snapshot *seen)
{
    if (target.isNothing() && chosen.empty())
        return fail(ErrorKind::Invalid,
                    "Nothing is known of how this workspace began, so a restore would delete all of it.");
    std::vector<RestoreStep> plan = SP_TRY(planRestore(target, present, chosen, seen));
    // A commit says nothing of what is outside its repository. And the checkpoints of a sandbox that is gone have its
    // own git folder, where the folder that is left has the user's.
    std::erase_if(plan, [&](const RestoreStep &step) {
        return !pathWithin(step.file(), target.folder)
               || (session.traits->showsUsersGitFolder && isInGitFolder(step.file()));
    });
    return plan;
}

Result<Side> targetOf(const RestoreRequest &request, const Workspace &workspace, const Call &call)
{
    const auto *version = std::get_if<Version>(&request.target);
    if (!version)
        return std::get<Side>(request.target);
    if (version->namesCheckpoint())
        return workspace.recall(*version, nullptr, call);
    const Side files = SP_TRY(workspace.present(Depth::Quick, call));
    return workspace.recall(*version, &files, call);
}

} // namespace

bool holdsUsersFiles(const SessionInfo &session)
{
    return session.hasSuppliedFiles || !session.isolated;
}

Result<std::vector<RestoreStep>> previewRestore(const SessionInfo &session, const Comparison &comparison,
                                                const std::set<std::string> &chosen)
{
    return planFor(session, comparison.before, comparison.after, chosen, nullptr);
}

std::string effectOnBranch(const Side &target, const Side &present)
{
    if (!present.snapshot->find(path::below(target.folder, ".git")))
        return {};
    const GitRefs refs = refsIn(*present.snapshot, target.folder);
    const std::optional<ObjectId> head = resolveRef(refs, "HEAD");
    const std::string branch = branchIn(refs).empty() ? "HEAD" : "The branch " + printable(branchIn(refs));
    if (!head || head == (target.commit ? target.commit : resolveRef(refsIn(*target.snapshot, target.folder), "HEAD")))
        return branch + " stays where it is.";
    return fmt::format("{} stays at {} and keeps its later commits, so git will show the restored files as uncommitted "
                       "changes.",
                       branch, shortHexOf(*head));
}

Result<RestoreRequest> requestToRevert(const Comparison &comparison, const Change &change, const std::string &hunk)
{
    RestoreRequest request{comparison.before, {change.file()}, comparison.after.snapshot};
    // The one hunk of an added or a deleted file is that file.
    if (!change.before || !change.after)
        return request;
    const std::string before = SP_TRY(comparison.before.contentsOf(change.before));
    const std::string rest = SP_TRY(withoutHunks(before, SP_TRY(comparison.after.contentsOf(change.after)), {hunk}));
    Side target = comparison.after.with({{change.file(), rest}});
    target.title = "one hunk, to " + comparison.before.title;
    request.target = std::move(target);
    return request;
}

Result<RestoreReport> restoreWorkspace(const std::shared_ptr<SessionHandle> &session, const RestoreRequest &request,
                                       const Call &call)
{
    SP_TRY(session->allowsEditingFiles());
    const Workspace workspace = workspaceOf(session);
    const Checkpoints &checkpoints = workspace.checkpoints();
    const Side target = SP_TRY(targetOf(request, workspace, call));

    // The lock is held to the end, so that no other process deletes the target's copies.
    const Descriptor lock = SP_TRY(checkpoints.lock(call));
    const SessionInfo &info = session->info();
    const Side now = SP_TRY(workspace.scan(nullptr, Depth::Thorough, call));
    const Snapshot &present = *now.snapshot;
    for (const std::string &file : request.chosen) {
        if (!file.empty() && !target.snapshot->find(file) && !present.find(file) && !request.seen)
            return fail(ErrorKind::NotFound,
                        printable(file) + " is neither in the workspace nor in " + target.title + ".");
    }

    const std::vector<RestoreStep> plan = SP_TRY(planFor(info, target, now, request.chosen, request.seen.get()));
    RestoreReport report;
    report.effectOnBranch = effectOnBranch(target, now);
    for (const RestoreStep &step : plan) {
        if (step.isCarriedOut())
            report.touched.insert(step.file());
    }
    const size_t steps = report.touched.size();
    const Checkpoint undo{.trigger = CheckpointTrigger::BeforeRestore,
                          .isOfUsersFiles = holdsUsersFiles(info),
                          .folder = session->host().isThisComputer() ? info.suppliedFolder : ""};
    if (steps > 0)
        report.undo = SP_TRY(checkpoints.add(present, undo, call, target.snapshot.get()));
    const auto carryOut = [&](Files &files) -> Result<void> {
        static_cast<RestoreOutcome &>(report) =
            SP_TRY(carryOutRestore(files, info.workDir, plan, target, present, call));
        return {};
    };
    Result<void> done =
        steps == 0
            ? carryOut(*session)
            : session->changeFiles(fmt::format("Restore {} ({})", counted(steps, "path"), target.title), carryOut);
    if (!done && report.undo)
        done.error().remedy = fmt::format(
            "Some files may have been restored. Checkpoint {} has their previous versions.", report.undo->number);
    SP_TRY(done);
    return report;
}

Result<std::optional<std::vector<ImageChange>>> changesOutsideWorkspace(SessionHandle &session, const Call &call)
{
    std::optional<std::vector<ImageChange>> changes = SP_TRY(session.changesToImage(call));
    if (!changes)
        return changes;
    std::set<std::string> holders;
    for (const ImageChange &change : *changes)
        holders.insert(path::parent(change.file));
    std::erase_if(*changes, [&](const ImageChange &change) {
        return path::isWithin(change.file, session.info().workDir) || holders.contains(change.file);
    });
    std::ranges::sort(*changes, {}, &ImageChange::file);
    return changes;
}

} // namespace sandpiper
