#include "core/review/session_restore.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/workspace/path_rules.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

/// The checkpoints of a sandbox that is gone have its own git folder, where the folder that is left has the user's.
void leaveGitAlone(const SessionInfo &session, std::vector<RestoreStep> &plan)
{
    if (session.traits->showsUsersGitFolder)
        std::erase_if(plan, [](const RestoreStep &step) { return isInGitFolder(step.file()); });
}

} // namespace

bool holdsUsersFiles(const SessionInfo &session)
{
    return session.hasSuppliedFiles || !session.isolated;
}

Result<std::vector<RestoreStep>> previewRestore(const SessionInfo &session, const Comparison &comparison,
                                                const std::set<std::string> &chosen)
{
    std::vector<RestoreStep> plan = SP_TRY(planRestore(comparison.before, comparison.after, chosen, nullptr));
    leaveGitAlone(session, plan);
    return plan;
}

Result<RestoreReport> restoreWorkspace(const std::shared_ptr<SessionHandle> &session, const RestoreRequest &request,
                                       const Call &call)
{
    SP_TRY(session->allowsEditingFiles());
    const Workspace workspace = workspaceOf(session);
    const Checkpoints &checkpoints = workspace.checkpoints();
    const Side target = SP_TRY(workspace.recall(request.target, call));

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

    std::vector<RestoreStep> plan = SP_TRY(planRestore(target, now, request.chosen, request.seen.get()));
    leaveGitAlone(info, plan);

    RestoreReport report;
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
