#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/review/change_summary.h"
#include "core/review/session_export.h"
#include "core/review/untaken_work.h"
#include "core/workspace/history/patch.h"
#include "core/workspace/transfer.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <unistd.h>

namespace sandpiper::cli {
namespace {

using namespace std::string_literals;

const std::map<std::string, ExportKind> exportKinds = {
    {"patch", ExportKind::Patch},   {"series", ExportKind::Series},           {"workspace", ExportKind::Workspace},
    {"bundle", ExportKind::Bundle}, {"jsonl", ExportKind::ActivityJsonLines}, {"csv", ExportKind::ActivityCsv}};

struct ReviewArguments
{
    std::string address;
    std::vector<std::string> paths;
    std::string from;
    std::string to = "now";
    std::string with;
    std::string label;
    std::string toDelete;
    std::string destination;
    std::string format;
    bool lists = false;
    bool isReviewed = false;
    bool thorough = false;
    bool patch = false;
    bool outside = false;
    bool json = false;
    bool live = false;
    bool wake = false;
    bool dryRun = false;
    bool yes = false;
    bool force = false;

    [[nodiscard]] Depth depth() const { return thorough ? Depth::Thorough : Depth::Quick; }

    [[nodiscard]] Result<Version> baseline(Version::Kind usual) const
    {
        return from.empty() ? Version{usual} : Version::parse(from);
    }
};

Json checkpointAsJson(const Checkpoint &checkpoint)
{
    return {
        {"number", checkpoint.number},       {"at", formatUtc(checkpoint.at)}, {"occasion", nameOf(checkpoint.trigger)},
        {"label", orNull(checkpoint.label)}, {"files", checkpoint.files},      {"bytes", checkpoint.bytes},
        {"skipped", checkpoint.skipped}};
}

Result<void> listCheckpoints(const Checkpoints &checkpoints, bool asJson)
{
    Json array = Json::array();
    Table table({"NUMBER", "TAKEN", "WHY", "FILES", "SIZE", "SKIPPED", "LABEL"});
    for (const Checkpoint &one : SP_TRY(checkpoints.list())) {
        array.push_back(checkpointAsJson(one));
        table.add({std::to_string(one.number), formatLocal(one.at), std::string(nameOf(one.trigger)),
                   std::to_string(one.files), formatSize(one.bytes), std::to_string(one.skipped), one.label});
    }
    SP_TRY(asJson ? printJson(array) : table.print());
    if (!asJson)
        printNote("They use " + formatSize(checkpoints.diskUsed()) + " on this computer.");
    return {};
}

Result<void> deleteCheckpoints(const CommandContext &context, const Checkpoints &checkpoints,
                               const ReviewArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    const std::optional<int> number = parseInteger<int>(arguments.toDelete);
    if (!number && lowercase(arguments.toDelete) != "all")
        return fail(ErrorKind::Invalid, "--delete takes a checkpoint's number, or “all”.");
    if (!arguments.yes)
        SP_TRY(askPermission(number ? fmt::format("Delete checkpoint {}?", *number) : "Delete every checkpoint?",
                             "Files that have no other copy can no longer be compared or restored.", context.call));
    return number ? checkpoints.remove(*number, context.call) : checkpoints.removeAll(context.call);
}

Result<int> keepCheckpoints(const CommandContext &context, const ReviewArguments &arguments)
{
    if (arguments.lists || !arguments.toDelete.empty()) {
        const Checkpoints checkpoints = workspaceOf(SP_TRY(context.sessionOrRecord(arguments.address))).checkpoints();
        SP_TRY(arguments.lists ? listCheckpoints(checkpoints, arguments.json)
                               : deleteCheckpoints(context, checkpoints, arguments));
        return succeeded;
    }
    const Workspace workspace = workspaceOf(SP_TRY(context.sessionToRead(arguments.address, arguments.live)));
    const CheckpointTrigger trigger = arguments.isReviewed ? CheckpointTrigger::Review : CheckpointTrigger::ByHand;
    const Checkpoint taken =
        SP_TRY(workspace.takeCheckpoint(trigger, arguments.label, arguments.depth(), context.call));
    SP_TRY(arguments.json ? printJson(checkpointAsJson(taken))
                          : printLine(fmt::format("Checkpoint {}: {}, {}", taken.number, counted(taken.files, "file"),
                                                  formatSize(taken.bytes))));
    printOmissions("Skipped", SP_TRY(workspace.checkpoints().load(taken.number)).omissions);
    return succeeded;
}

std::string modeText(const TreeItem *item)
{
    return item && item->permissions ? fmt::format("{:04o}", *item->permissions) : "";
}

Result<void> printChanges(const Comparison &comparison, bool asJson)
{
    Json array = Json::array();
    Table table({"STATUS", "PATH", "LINES", "FLAGS"});
    for (const Change &change : comparison.changes) {
        std::vector<std::string> flags;
        flags.reserve(change.risks.size());
        for (const Risk risk : change.risks)
            flags.emplace_back(nameOf(risk));
        const std::string oldFile = change.status() == ChangeStatus::Renamed ? change.before->file : "";
        array.push_back({{"path", change.file()},
                         {"status", nameOf(change.status())},
                         {"flags", flags},
                         {"old_path", orNull(oldFile)},
                         {"type", typeName(change.item().type)},
                         {"old_mode", orNull(modeText(change.before))},
                         {"mode", orNull(modeText(change.after))}});

        std::string what = (oldFile.empty() ? "" : oldFile + " -> ") + change.file()
                           + (change.item().type == FileType::Folder ? "/" : "");
        if (change.modeChanged)
            what += fmt::format(" (mode {} -> {})", modeText(change.before), modeText(change.after));
        constexpr size_t maxCounted = 3000;
        const ChangeSummary summary =
            asJson || array.size() > maxCounted ? ChangeSummary() : summarise(comparison, change);
        if (summary.addsSecret)
            flags.emplace_back("secret");
        if (summary.addsInvisible)
            flags.emplace_back("invisible-characters");
        table.add({std::string(nameOf(change.status())), what,
                   summary.lines ? fmt::format("+{} -{}", summary.lines->added, summary.lines->deleted) : "",
                   joined(flags, ",")});
    }
    if (asJson)
        return printJson(array);
    return comparison.changes.empty() ? Result<void>() : table.print();
}

Result<void> printChangesOutside(SessionHandle &session, bool asJson, const Call &call)
{
    const std::optional<std::vector<ImageChange>> changes = SP_TRY(changesOutsideWorkspace(session, call));
    if (!changes)
        return fail(ErrorKind::Unsupported, "Changes outside the workspace can be listed only for containers.");
    constexpr std::array statuses = {"modified", "added", "deleted"};
    Json array = Json::array();
    Table table({"STATUS", "PATH"});
    for (const ImageChange &change : *changes) {
        array.push_back({{"path", change.file}, {"status", statuses.at(change.kind)}, {"flags", Json::array()}});
        table.add({statuses.at(change.kind), change.file});
    }
    printNote("Compared with the image. Volumes and other mounts are not compared.");
    return asJson ? printJson(array) : table.print();
}

Result<Comparison> compareAsAsked(const CommandContext &context, const ReviewArguments &arguments,
                                  const std::shared_ptr<SessionHandle> &session, const std::set<std::string> &chosen)
{
    const Workspace workspace = workspaceOf(session);
    if (!arguments.with.empty())
        return compareSessions(SP_TRY(context.sessionToReview(arguments.with, arguments.live)), *session,
                               SP_TRY(workspace.present(arguments.depth(), context.call)), context.call);
    const Version from = SP_TRY(arguments.baseline(Version::Usual));
    const Version to = SP_TRY(Version::parse(arguments.to));
    Comparison comparison = SP_TRY(workspace.compare(from, to, arguments.depth(), context.call, chosen));
    // With nothing else to show, what was written between the creation and the first look is the work.
    if (comparison.changes.empty() && !comparison.earlier.empty() && workspace.createdAt()) {
        comparison.changes = std::exchange(comparison.earlier, {});
        comparison.caveats.emplace_back(
            "Nothing has changed since then. These are the files that were written before.");
    }
    return comparison;
}

Result<int> showDiff(const CommandContext &context, const ReviewArguments &arguments)
{
    const bool needsFiles = !SP_TRY(Version::parse(arguments.to)).namesCheckpoint()
                            || !SP_TRY(arguments.baseline(Version::Latest)).namesCheckpoint();
    const std::shared_ptr<SessionHandle> session =
        SP_TRY(needsFiles ? context.sessionToReview(arguments.address, arguments.live)
                          : context.sessionOrRecord(arguments.address));
    if (arguments.outside)
        return printChangesOutside(*session, arguments.json, context.call).map([] { return succeeded; });

    const std::set<std::string> chosen = SP_TRY(pathsInWorkspace(session->info(), arguments.paths));
    Comparison comparison = SP_TRY(compareAsAsked(context, arguments, session, chosen));
    narrowTo(comparison, SP_TRY(completeChoice(comparison, chosen)));
    int status = succeeded;
    if (arguments.patch) {
        status =
            reportOmissions("Not in the patch", "Missing from the patch",
                            SP_TRY(writePatch(comparison, untrustedOutput(STDOUT_FILENO, context.call), context.call)));
    } else {
        SP_TRY(printChanges(comparison, arguments.json));
    }

    if (comparison.changes.empty() && !arguments.json)
        printNote(fmt::format("No changes between {} and {}.", comparison.before.title, comparison.after.title));
    else if (arguments.from.empty() || lowercase(trimmed(arguments.from)) == "start" || session->isRecord())
        printNote(
            fmt::format("These are the changes from {} until {}.", comparison.before.title, comparison.after.title));
    if (!comparison.earlier.empty() && !arguments.patch)
        printNote(fmt::format("Not listed: {} from before {}. “--from nothing” lists every file, newest first.",
                              counted(comparison.earlier.size(), "unchanged file"), comparison.before.title));
    if (!arguments.patch)
        printOmissions("Not fully compared", comparison.notCompared);
    if (hasUntakenCommits(*session, context.call).value_or(false))
        printNote("The sandbox has commits that are not in your repository. Use “sandpiperctl take” to copy them.");
    for (const std::string &caveat : comparison.caveats)
        printNote(caveat);
    if (!comparison.isThorough && isatty(STDERR_FILENO))
        printNote("Files with the same size and times were not read, except risky ones. --thorough reads every file.");
    return status;
}

Result<void> printPlan(const std::vector<RestoreStep> &plan)
{
    Table table({"WOULD", "PATH", "WHY"});
    for (const RestoreStep &step : plan)
        table.add(
            {step.conflict.empty() ? lowercase(step.verb()) : "leave", step.file(), step.conflict + step.whyKept});
    return table.print();
}

/// Returns the session or, if it is gone, the folder of the user's in which a restore through it can still be undone.
Result<std::shared_ptr<SessionHandle>> sessionToRestore(const CommandContext &context, const ReviewArguments &arguments)
{
    Result<std::shared_ptr<SessionHandle>> found =
        context.session(arguments.address, arguments.dryRun ? FileView::Passive : FileView::Live);
    if (!failedWith(found, ErrorKind::NotFound))
        return found;
    const auto [hostName, nameOrId] = SessionAddress::parse(arguments.address);
    const std::shared_ptr<HostHandle> host = SP_TRY(context.fleet.host(hostName));
    const auto record = context.sessionOrRecord(arguments.address);
    return host->openRestoredFolder(record ? (*record)->info().id : nameOrId, nameOrId);
}

/// Returns how to undo the restore. It names the paths, so that later changes elsewhere are kept.
std::string howToUndo(const SessionInfo &session, const RestoreReport &report)
{
    constexpr size_t maxNamed = 20;
    // By its id, an undo in the user's folder still works once another sandbox has taken this one's name.
    const bool isUsers = holdsUsersFiles(session);
    std::vector<std::string> words = {"sandpiperctl", "restore",
                                      isUsers ? session.host + "/" + session.id : session.address(), "--from",
                                      std::to_string(report.undo->number)};
    if (isUsers)
        words.emplace_back("--yes");
    if (report.touched.size() > maxNamed)
        return "To return the whole workspace to its state before this restore: " + commandLine(words);
    for (const std::string &file : report.touched)
        words.push_back(file.starts_with('-') ? "./" + file : file);
    return "To undo it: " + printable(commandLine(words));
}

Result<int> restoreFiles(const CommandContext &context, const ReviewArguments &arguments)
{
    std::shared_ptr<SessionHandle> session = SP_TRY(sessionToRestore(context, arguments));
    const Version from = SP_TRY(arguments.baseline(Version::Latest));
    const auto chosen = SP_TRY(pathsInWorkspace(session->info(), arguments.paths));
    RestoreRequest request{from, chosen};
    if (Result<void> allowed = session->allowsEditingFiles();
        failedWith(allowed, ErrorKind::Conflict) && !arguments.dryRun) {
        allowed.error().remedy = "Add --wake to start it first.";
        SP_TRY(arguments.wake ? changeWithConsent(context, *session, Ability::Start, arguments.yes) : allowed);
        session = SP_TRY(context.session(arguments.address, FileView::Live));
    }
    if (!arguments.dryRun)
        SP_TRY(session->allowsEditingFiles());

    // A restore can be undone, so a script is held up for an answer only where the files are the user's own.
    const bool isUsers = holdsUsersFiles(session->info());
    const bool previews = arguments.dryRun || (!arguments.yes && (isUsers || isatty(STDIN_FILENO)));
    if (previews || !request.chosen.empty()) {
        const Comparison comparison =
            SP_TRY(workspaceOf(session).compare(from, {Version::Present}, Depth::Thorough, context.call));
        request.chosen = SP_TRY(completeChoice(comparison, request.chosen));
        request.target = comparison.before;
        request.seen = comparison.after.snapshot;
        if (previews)
            SP_TRY(printPlan(SP_TRY(previewRestore(session->info(), comparison, request.chosen))));
        if (const std::string effect = effectOnBranch(comparison.before, comparison.after); previews && !effect.empty())
            printNote(effect);
        if (arguments.dryRun)
            return succeeded;
        if (previews)
            SP_TRY(askPermission(
                "Restore to " + comparison.before.title + "?",
                (isUsers ? "This changes a folder of yours, and also undoes your own edits there. "s : ""s)
                    + "A checkpoint of the current state is taken first.",
                context.call));
    }

    const RestoreReport report = SP_TRY(restoreWorkspace(session, request, context.call));
    SP_TRY(printLine(report.undo ? fmt::format("Restored {}. {}", counted(report.restored, "path"),
                                               howToUndo(session->info(), report))
                                 : "Nothing was restored."));
    if (!previews && !report.effectOnBranch.empty())
        printNote(report.effectOnBranch);
    printOmissions("Kept", report.kept);
    printOmissions("Conflict", report.conflicts);
    return report.conflicts.empty() ? succeeded : failed;
}

Result<ExportKind> exportKindOf(const ReviewArguments &arguments)
{
    if (!arguments.format.empty())
        return exportKinds.at(arguments.format);
    const std::vector<std::pair<std::string, ExportKind>> endings = {
        {".patch", ExportKind::Patch},      {".diff", ExportKind::Patch},    {"bundle.tar.gz", ExportKind::Bundle},
        {".tar.gz", ExportKind::Workspace}, {".tgz", ExportKind::Workspace}, {".jsonl", ExportKind::ActivityJsonLines},
        {".csv", ExportKind::ActivityCsv},  {".mbox", ExportKind::Series}};
    for (const auto &[ending, kind] : endings) {
        if (lowercase(arguments.destination).ends_with(ending))
            return kind;
    }
    if (arguments.destination.empty())
        return ExportKind::Bundle;
    return fail(ErrorKind::Invalid, "The name " + printable(arguments.destination) + " does not say what to export.",
                {}, "Add --format patch, series, workspace, bundle, jsonl or csv.");
}

Result<int> exportWork(const CommandContext &context, const ReviewArguments &arguments)
{
    const ExportKind kind = SP_TRY(exportKindOf(arguments));
    if (kind == ExportKind::Series && !arguments.from.empty())
        return fail(ErrorKind::Invalid, "A series always begins where the work did, so it takes no --from.");
    const auto baseline = SP_TRY(arguments.baseline(Version::Usual));
    const ExportRequest request{kind, baseline};
    const std::shared_ptr<SessionHandle> session = SP_TRY(
        kind == ExportKind::Patch || kind == ExportKind::Series
            ? context.sessionToReview(arguments.address, arguments.live)
        : kind == ExportKind::Workspace || arguments.live ? context.sessionToRead(arguments.address, arguments.live)
                                                          : context.sessionOrRecord(arguments.address));
    const auto deliver = [&](const ByteProducer &produce) -> Result<void> {
        if (arguments.destination == "-")
            return produce(untrustedOutput(STDOUT_FILENO, context.call));
        const std::string file =
            arguments.destination.empty() ? exportFileName(session->info(), request.kind) : arguments.destination;
        SP_TRY(withForceHint(saveFile(file, arguments.force ? Overwrite::Yes : Overwrite::No, produce)));
        return printLine(file);
    };
    const std::vector<Omission> leftOut =
        SP_TRY(exportSession(session, context.fleet.journal(), request, deliver, context.call));
    if (reportOmissions("Note", "Missing", leftOut) == succeeded)
        return succeeded;
    return fail(ErrorKind::Failed, "The export is incomplete, so the session still counts as not exported.");
}

} // namespace

void addReviewCommands(Subcommands &commands)
{
    const auto checkpoint = commands.add("checkpoint", "Save a copy of a workspace on this computer", keepCheckpoints);
    const auto diff = commands.add("diff", "List what changed in a workspace, running or not", showDiff);
    const auto restore = commands.add("restore", "Restore files from a checkpoint; this can be undone", restoreFiles);
    const auto exporting =
        commands.add("export", "Save a patch, a series, the workspace, the activity or a bundle", exportWork);

    for (const auto &command : {checkpoint, diff, restore, exporting})
        addAddress(command.parser, command.arguments.address);
    for (const auto &command : {checkpoint, diff, exporting})
        addLiveFlag(command.parser, command.arguments.live);
    for (const auto &command : {diff, restore, exporting})
        addVersion(
            command.parser, "--from", command.arguments.from,
            "A checkpoint's number, an age such as 5m, a commit or branch, start, reviewed or latest (the default)");
    for (const auto &command : {checkpoint, diff}) {
        command.parser.add_flag("--thorough", command.arguments.thorough,
                                "Read every file, even if its size and times are unchanged");
        command.parser.add_flag("--json", command.arguments.json, "Print JSON");
    }
    for (const auto &command : {diff, restore})
        addPaths(command.parser, command.arguments.paths, "Only these files and folders");
    for (const auto &command : {checkpoint, restore})
        command.parser.add_flag("-y,--yes", command.arguments.yes, "Do not ask for confirmation");

    checkpoint.parser.add_option("--label", checkpoint.arguments.label, "A label for the checkpoint");
    checkpoint.parser.add_flag("--reviewed", checkpoint.arguments.isReviewed,
                               "Note that you have reviewed all of it, for diff --from reviewed");
    checkpoint.parser.add_flag("--list", checkpoint.arguments.lists,
                               "List the checkpoints and their disk usage instead");
    checkpoint.parser.add_option("--delete", checkpoint.arguments.toDelete, "Delete this checkpoint instead, or all")
        ->excludes("--list");

    addVersion(diff.parser, "--to", diff.arguments.to, "Any state that --from takes, or now (the default)");
    diff.parser.add_option("--with", diff.arguments.with, "Compare with the files of this other HOST/SESSION")
        ->excludes("--from", "--to");
    diff.parser.add_flag("--patch", diff.arguments.patch, "Print a patch for git apply")->excludes("--json");
    diff.parser
        .add_flag("--outside", diff.arguments.outside,
                  "For a container: list changes outside the workspace, compared with its image")
        ->excludes("--patch");

    restore.parser.add_flag("-n,--dry-run", restore.arguments.dryRun, "Show the effects without applying anything");
    restore.parser.add_flag("--wake", restore.arguments.wake, "Start the session if necessary");

    exporting.parser.add_option("DEST", exporting.arguments.destination,
                                "The output file, whose extension sets the format, or - for standard output");
    exporting.parser
        .add_option("--format", exporting.arguments.format,
                    "What to export; by default the file's extension decides, or else a bundle")
        ->transform(CLI::IsMember({"patch", "series", "workspace", "bundle", "jsonl", "csv"}, CLI::ignore_case));
    exporting.parser.add_flag("-f,--force", exporting.arguments.force, "Replace existing files");
}

} // namespace sandpiper::cli
