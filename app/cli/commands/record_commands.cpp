#include "app/cli/command_context.h"
#include "app/cli/outage_notes.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gate/session_transcripts.h"
#include "core/monitor/monitor.h"
#include "core/store/activity_export.h"
#include "core/store/program_log.h"
#include "core/team/console/follower.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <ranges>
#include <unistd.h>

namespace sandpiper::cli {
namespace {

struct RecordArguments
{
    std::string address;
    ActivityQuery query;
    std::string since;
    std::string source;
    bool withProcesses = false;
    int lastLines = -1;
    bool follow = false;
    bool json = false;
    bool csv = false;
    bool yes = false;
};

std::string placeOf(const ActivityEvent &event)
{
    return event.sessionName.empty() ? event.host : event.host + "/" + event.sessionName;
}

std::string whatOf(const ActivityEvent &event)
{
    if (event.kind == ActivityKind::Process)
        return "  " + event.description();
    const bool isSpoken = event.kind == ActivityKind::Prompt || event.kind == ActivityKind::Reply;
    std::string what = isSpoken ? fmt::format("{}: “{}”", event.kind == ActivityKind::Prompt ? "Prompt" : "Reply",
                                              shortened(event.summary, 300))
                                : event.description();
    std::vector<std::string> notes;
    if (event.programs > 0)
        notes.push_back(counted(event.programs, "program"));
    if (event.changedFiles > 0)
        notes.push_back(counted(event.changedFiles, "file")
                        + (event.areChangesGuessed ? " perhaps changed" : " changed"));
    return notes.empty() ? what : what + "  (" + joined(notes, ", ") + ")";
}

std::vector<std::string> eventAsCells(const ActivityEvent &event)
{
    return {formatLocal(event.at),
            placeOf(event),
            event.actorName(),
            event.outcome(),
            event.duration ? formatElapsed(*event.duration) : "",
            std::string(nameOf(event.source)),
            whatOf(event)};
}

Result<void> printEvents(const std::vector<ActivityEvent> &events, bool asJson)
{
    Json array = Json::array();
    Table table({"TIME", "WHERE", "BY", "RESULT", "TOOK", "SOURCE", "WHAT"});
    for (const ActivityEvent &event : events) {
        array.push_back(SP_TRY(parseJson(activityAsJson(event))));
        table.add(eventAsCells(event));
    }
    return asJson ? printJson(array) : table.print();
}

Result<void> printEventLine(const ActivityEvent &event, bool asJson)
{
    if (asJson)
        return printJson(SP_TRY(parseJson(activityAsJson(event))), -1);
    const std::vector<std::string> cells = eventAsCells(event);
    return printLine(fmt::format("{}  {:24}  {:8}  {:8}  {:6}  {:9}  {}", cells[0], cells[1], cells[2], cells[3],
                                 cells[4], cells[5], cells[6]));
}

/// Prints a command when it begins and again when it ends, and once each program after `lastProgram`.
Result<int> followActivity(const CommandContext &context, ActivityQuery query, std::int64_t revision,
                           std::optional<std::int64_t> lastProgram, bool asJson)
{
    OutageNotes notes;
    const Monitor monitor(context.fleet, notes, query.host);
    const team::Follower follower(context.fleet, team::Follower::Role::Recorder, {});
    query.limit = std::numeric_limits<int>::max();
    while (sleepFor(100ms, context.call.stop)) {
        const std::vector<ActivityEvent> changes = SP_TRY(context.fleet.journal().changesSince(revision, query));
        for (const ActivityEvent &event : changes) {
            SP_TRY(printEventLine(event, asJson));
            revision = event.revision;
        }
        std::vector<ActivityEvent> programs =
            lastProgram ? SP_TRY(ProgramLog(context.fleet.journal()).search(query, *lastProgram))
                        : std::vector<ActivityEvent>();
        for (const ActivityEvent &program : programs | std::views::reverse) {
            SP_TRY(printEventLine(program, asJson));
            lastProgram = program.id;
        }
    }
    return succeeded;
}

/// Reads what a host remembers if nobody is watching it, and says what the journal cannot know.
Result<void> bringUpToDate(HostHandle &host, const CommandContext &context, const ActivityQuery &query, bool quietly)
{
    const Journal::Coverage coverage = SP_TRY(context.fleet.journal().coverage(host.name()));
    if (!coverage.watchedNow)
        SP_TRY(host.catchUp(coverage.watchedUntil, context.call));
    if (const std::optional<Timestamp> since = coverage.unwatchedSince(); since && !quietly)
        printNote(fmt::format("{} has not been watched{}, so some events may be missing.", host.name(),
                              since > Timestamp() ? " since " + formatLocal(*since) : ""));
    if (query.session.empty())
        return {};
    const Result<std::shared_ptr<SessionHandle>> session = host.find(query.session, context.call);
    if (!session)
        return {};
    if (const auto joined = context.fleet.withContainer(*session, context.call); joined && (*joined)->container())
        SP_TRY(context.fleet.host((*joined)->container()->info().host))->catchUpUnlessWatched(context.call);
    if (const Result<void> read = recordTranscripts(**session, context.call.within(30s)); !read)
        printError(read.error(), "Its agents' transcripts were not read");
    if (!(*session)->info().traits->blindSpot.empty())
        printNote((*session)->info().traits->blindSpot);
    return {};
}

ActivityQuery queryOf(const RecordArguments &arguments)
{
    ActivityQuery query = arguments.query;
    if (const Result<Timestamp> since = parseSince(arguments.since))
        query.since = *since;
    for (const ActivitySource source : activitySources)
        query.source = nameOf(source) == arguments.source ? source : query.source;
    const auto [host, nameOrId] = SessionAddress::parse(arguments.address);
    query.host = host;
    query.session = nameOrId;
    return query;
}

Result<int> showActivity(const CommandContext &context, const RecordArguments &arguments)
{
    const ActivityQuery query = queryOf(arguments);
    context.fetchTeamRecord();
    const auto hosts = context.hosts(query.host);
    std::map<std::string, std::future<Result<void>>> updates;
    for (const std::shared_ptr<HostHandle> &host : hosts.value_or(std::vector<std::shared_ptr<HostHandle>>())) {
        const auto update = [&, host] { return bringUpToDate(*host, context, query, arguments.follow); };
        updates[host->name()] = std::async(std::launch::async, update);
    }
    int status = succeeded;
    for (auto &[host, update] : updates) {
        if (const Result<void> updated = update.get(); !updated && !arguments.follow) {
            printError(updated.error(), host);
            status = failed;
        }
    }

    Journal &journal = context.fleet.journal();
    const std::int64_t revision = SP_TRY(journal.revision());
    std::vector<ActivityEvent> events = SP_TRY(journal.search(query));
    std::optional<std::int64_t> lastProgram;
    if (arguments.withProcesses) {
        const std::vector<ActivityEvent> programs = SP_TRY(ProgramLog(journal).search(query));
        lastProgram = programs.empty() ? 0 : programs.front().id;
        events.insert(events.end(), programs.begin(), programs.end());
        std::ranges::sort(events, std::greater(),
                          [](const ActivityEvent &event) { return std::pair(event.at, event.id); });
        events.resize(std::min<size_t>(events.size(), query.limit));
    }
    // A host that has been removed still has its record.
    if (!hosts && events.empty())
        return Failure(hosts.error());
    if (events.empty() && !query.session.empty() && query.text.empty() && !arguments.follow)
        SP_TRY(context.sessionOrRecord(arguments.address));
    std::ranges::reverse(events);

    if (!arguments.follow) {
        SP_TRY(arguments.csv ? writeActivity(events, ActivityFormat::Csv, untrustedOutput(STDOUT_FILENO, context.call))
                             : printEvents(events, arguments.json));
        if (std::ssize(events) == query.limit)
            printNote(fmt::format("These are the latest {}; --limit shows more.", query.limit));
        return status;
    }
    for (const ActivityEvent &event : events) {
        if (event.revision <= revision)
            SP_TRY(printEventLine(event, arguments.json));
    }
    return followActivity(context, query, revision, lastProgram, arguments.json);
}

Result<int> forgetActivity(const CommandContext &context, const RecordArguments &arguments)
{
    ActivityQuery query = queryOf(arguments);
    query.limit = std::numeric_limits<int>::max();
    query.withFolded = true;
    const std::vector<ActivityEvent> events = SP_TRY(context.fleet.journal().search(query));
    std::set<SessionKey> sessions;
    for (const ActivityEvent &event : events) {
        if (!event.sessionId.empty())
            sessions.insert({event.host, event.sessionId});
    }
    if (sessions.empty())
        return fail(ErrorKind::NotFound, "The journal has nothing about " + arguments.address + ".");
    if (!arguments.yes)
        SP_TRY(askPermission(
            "Forget " + printable(arguments.address) + "?",
            "Every event and checkpoint of " + counted(sessions.size(), "session")
                + " with that name is permanently erased, along with any commits saved from a removed sandbox.",
            context.call));
    for (const SessionKey &session : sessions)
        SP_TRY(context.fleet.forget(session));
    return succeeded;
}

Result<int> showLogs(const CommandContext &context, const RecordArguments &arguments)
{
    const std::shared_ptr<SessionHandle> session =
        SP_TRY(context.fleet.withContainer(SP_TRY(context.sessionOrRecord(arguments.address)), context.call));
    const LogRequest request{.lastLines = arguments.lastLines < 0 ? std::nullopt : std::optional(arguments.lastLines),
                             .follow = arguments.follow,
                             .output = untrustedOutput(STDOUT_FILENO, context.call),
                             .errorOutput = untrustedOutput(STDERR_FILENO, context.call)};
    SP_TRY(session->readLogs(request, context.call));
    return succeeded;
}

} // namespace

void addRecordCommands(Subcommands &commands)
{
    const CLI::Range atLeastOne(1, std::numeric_limits<int>::max());
    const auto activity = commands.add("activity", "Show the journal of commands and events", showActivity);
    activity.parser.add_option("HOST/SESSION", activity.arguments.address, "Only this host, or this session");
    activity.parser.add_flag("-f,--follow", activity.arguments.follow,
                             "Keep printing new events, and record them in the journal");
    activity.parser.add_option("--search", activity.arguments.query.text, "Words that must all appear");
    addSince(activity.parser, activity.arguments.since, "Only what began within this time, such as 5m");
    activity.parser.add_flag("--failed", activity.arguments.query.onlyFailed, "Only what failed or was refused");
    activity.parser.add_flag("--processes", activity.arguments.withProcesses, "Add the programs that commands started");
    activity.parser.add_flag("--decisions", activity.arguments.query.withFolded,
                             "Give every decision and approval a row of its own");
    activity.parser.add_option("--by", activity.arguments.query.operatorName,
                               "Only what this operator of your team did");
    activity.parser.add_flag("--helpers", activity.arguments.query.withHelpers,
                             "Add the helper commands that your team's recorder and consoles ran");
    activity.parser.add_option("--tenant", activity.arguments.query.tenant, "Only this tenant's sessions");
    activity.parser.add_option("--source", activity.arguments.source, "Only what is known in this way")
        ->transform(CLI::IsMember({"observed", "gateway", "host", "sampled", "agent-log"}, CLI::ignore_case));
    activity.parser
        .add_option("--limit", activity.arguments.query.limit, "How many of the latest events to show; 500 by default")
        ->check(atLeastOne);
    activity.parser.add_flag("--json", activity.arguments.json,
                             "Print one JSON array; with --follow, one object per line");
    activity.parser.add_flag("--csv", activity.arguments.csv, "Print CSV that a spreadsheet will not execute")
        ->excludes("--json", "--follow");

    const auto forget = commands.add("forget", "Erase a session's events and checkpoints", forgetActivity);
    addAddress(forget.parser, forget.arguments.address);
    forget.parser.add_flag("-y,--yes", forget.arguments.yes, "Do not ask for confirmation");

    const auto logs =
        commands.add("logs", "Print what a container's main program wrote, even once it is removed", showLogs);
    addAddress(logs.parser, logs.arguments.address);
    logs.parser.add_flag("-f,--follow", logs.arguments.follow, "Keep printing until the container stops");
    logs.parser.add_option("--tail", logs.arguments.lastLines, "Print only this many lines from the end")
        ->check(CLI::Range(0, std::numeric_limits<int>::max()));
}

} // namespace sandpiper::cli
