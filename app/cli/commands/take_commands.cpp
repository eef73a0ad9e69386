#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/review/apply.h"
#include "core/review/take.h"
#include "core/review/untaken_work.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace sandpiper::cli {
namespace {

struct TakeArguments
{
    std::string address;
    std::vector<std::string> paths;
    TakeRequest request;
    bool takesAll = false;
    bool live = false;
    bool json = false;
};

Result<Review> reviewOf(const CommandContext &context, const TakeArguments &arguments)
{
    return Review::open(SP_TRY(context.sessionToReview(arguments.address, arguments.live)), Depth::Quick, context.call);
}

/// Returns the request with what the reviewer chose in the window, so that nothing left out there comes home unasked.
Result<TakeRequest> requestFor(const Review &review, const TakeArguments &arguments)
{
    TakeRequest request = arguments.request;
    if (!request.into.empty())
        request.into = SP_TRY(realPath(request.into));
    request.paths = SP_TRY(pathsInWorkspace(review.session->info(), arguments.paths));
    if (!arguments.takesAll)
        request.choice = SP_TRY(ReviewStore(review.workspace.checkpoints()).marks()).choice;
    return request;
}

Result<int> takeAsBranch(const CommandContext &context, const TakeArguments &arguments)
{
    if (!arguments.request.isDryRun)
        SP_TRY(context.fleet.checkWritable());
    const Review review = SP_TRY(reviewOf(context, arguments));
    const TakeRequest request = SP_TRY(requestFor(review, arguments));
    Result<TakeReport> report = takeWork(review, request, context.call);
    if (failedWith(report, ErrorKind::Exists))
        report.error().remedy += " Use --branch to choose the name.";
    for (const TakenBranch &branch : SP_TRY(report).branches)
        SP_TRY(printLine(branch.text(request.isDryRun)));
    for (const std::string &warning : review.warnings)
        printNote(warning);
    for (const std::string &note : report->notes)
        printNote(note);
    if (!request.isDryRun)
        printNote("Your working files, index and other branches were not changed.");
    return reportOmissions("Note", "Missing from the branch", report->omissions);
}

Result<int> applyToFiles(const CommandContext &context, const TakeArguments &arguments)
{
    if (!arguments.request.isDryRun)
        SP_TRY(context.fleet.checkWritable());
    const Review review = SP_TRY(reviewOf(context, arguments));
    const TakeRequest request = SP_TRY(requestFor(review, arguments));
    const ApplyReport report =
        SP_TRY(applyWork(review, {request.into, request.paths, request.choice, request.isDryRun}, context.call));
    if (report.files.empty()) {
        printNote(printable(report.folder) + " already has all of the chosen work.");
        return succeeded;
    }
    constexpr std::array outcomes = {"written", "merged", "deleted", "conflict", "left alone"};
    Table table({request.isDryRun ? "WOULD BE" : "OUTCOME", "PATH", "WHY"});
    for (const AppliedFile &file : report.files)
        table.add({outcomes.at(file.outcome), file.file,
                   file.outcome == AppliedFile::Conflict
                       ? "Both versions of some lines are in it, between <<<<<<< and >>>>>>>."
                       : file.reason});
    SP_TRY(table.print());
    return report.files.front().needsAttention() ? failed : succeeded;
}

Result<int> listCommits(const CommandContext &context, const TakeArguments &arguments)
{
    const Review review = SP_TRY(reviewOf(context, arguments));
    const History history = SP_TRY(review.history);
    Json array = Json::array();
    Table table({"COMMIT", "DATE", "AUTHOR", "SUBJECT"});
    for (const GitCommit &commit : history.commits) {
        array.push_back({{"id", hexOf(commit.id)},
                         {"at", formatUtc(commit.authoredAt)},
                         {"author", commit.author},
                         {"message", commit.message}});
        table.add({shortHexOf(commit.id), formatLocal(commit.authoredAt),
                   commit.author.substr(0, commit.author.find(" <")), shortened(commit.subject(), 100)});
    }
    if (arguments.json || !history.commits.empty())
        SP_TRY(arguments.json ? printJson(array) : table.print());
    else
        printNote(history.repository ? "It has made no commits." : "It has no git history to read.");
    for (const std::string &warning : review.warnings)
        printNote(warning);
    if (const TakeLog log = SP_TRY(ReviewStore(review.workspace.checkpoints()).takes()); isAllTaken(review, log))
        printNote("Its work has been taken, as " + printable(log.branches.front().branch) + ".");
    return succeeded;
}

} // namespace

void addTakeCommands(Subcommands &commands)
{
    const auto commits = commands.add("commits", "List the commits that a sandbox has made", listCommits);
    const auto take = commands.add(
        "take", "Make a branch of your repository from a sandbox's work, even after it is removed", takeAsBranch);
    const auto apply = commands.add("apply", "Merge a sandbox's work into your working files", applyToFiles);
    for (const auto &command : {commits, take, apply}) {
        addAddress(command.parser, command.arguments.address);
        addLiveFlag(command.parser, command.arguments.live);
    }
    for (const auto &command : {take, apply}) {
        addPaths(command.parser, command.arguments.paths, "Only these files and folders, even if they are ignored");
        command.parser.add_option("--into", command.arguments.request.into,
                                  "Your repository; by default the sandbox's project");
        command.parser.add_flag("--all", command.arguments.takesAll, "Also what you left out in the window");
        command.parser.add_flag("-n,--dry-run", command.arguments.request.isDryRun,
                                "Show the effects without applying anything");
    }
    commits.parser.add_flag("--json", commits.arguments.json, "Print JSON");
    take.parser.add_option("--branch", take.arguments.request.branch,
                           "The branch's name; sandpiper/SESSION by default");
    take.parser.add_flag("--squash", take.arguments.request.isOneCommit,
                         "Make one commit, in place of the sandbox's own");
    take.parser.add_option("-m,--message", take.arguments.request.message,
                           "The message of the commit that Sandpiper makes");
}

} // namespace sandpiper::cli
