#include "core/fleet/review.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {

Workspace workspaceOf(const std::shared_ptr<SessionHandle> &session)
{
    return {session, session->info().workDir, session->host().checkpointsOf(session->info().id)};
}

bool suitsCheckpointsUnasked(const SessionHandle &session)
{
    const SessionInfo &info = session.info();
    const bool isWholeMachine = !info.isolated && info.abilities.has(Ability::Terminal);
    return !info.tool.empty() && !isWholeMachine && info.workDir != "/" && session.fileSource();
}

Result<RestoreReport> restoreWorkspace(const std::shared_ptr<SessionHandle> &session, const RestoreRequest &request,
                                       const Call &call)
{
    SP_TRY(session->allowsEditingFiles());
    const Workspace workspace = workspaceOf(session);
    const Checkpoints &checkpoints = workspace.checkpoints();
    const Side target = SP_TRY(workspace.recall(request.target, call));

    // Held to the end, so that no other process deletes the target's copies.
    const Descriptor lock = SP_TRY(checkpoints.lock(call));
    const std::string &root = session->info().workDir;
    const Snapshot present = SP_TRY(scanWorkspace(*session, root, *checkpoints.objects(), {}, Depth::Thorough, call));
    for (const std::string &file : request.chosen) {
        if (!file.empty() && !target.snapshot->find(file) && !present.find(file) && !request.seen)
            return fail(ErrorKind::NotFound,
                        printable(file) + " is neither in the workspace nor in " + target.title + ".");
    }

    const std::vector<RestoreStep> plan = planRestore(*target.snapshot, present, request.chosen, request.seen.get());

    RestoreReport report;
    for (const RestoreStep &step : plan) {
        if (step.conflict.empty())
            report.touched.insert(step.file());
    }
    const size_t steps = report.touched.size();
    if (steps > 0)
        report.undo = SP_TRY(checkpoints.add(present, Occasion::BeforeRestore, {}, call, target.snapshot.get()));
    const auto carryOut = [&](Files &files) -> Result<void> {
        static_cast<RestoreOutcome &>(report) = SP_TRY(carryOutRestore(files, root, plan, target, present, call));
        return {};
    };
    Result<void> done =
        steps == 0
            ? carryOut(*session)
            : session->changeFiles(fmt::format("Restore {} ({})", counted(steps, "path"), target.title), carryOut);
    if (!done && report.undo)
        done.error().remedy =
            fmt::format("Some files may have been restored. Checkpoint {} has them as they were.", report.undo->number);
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
