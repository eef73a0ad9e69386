#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gate/permission_manager.h"
#include "core/monitor/session_filter.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <future>

namespace sandpiper::cli {
namespace {

struct ListingArguments
{
    std::string host;
    std::string filter;
    bool all = false;
    bool usage = false;
    bool json = false;
};

/// Takes two samples half a second apart, because a rate of CPU use needs two.
void measure(HostHandle &host, std::vector<SessionRow> &rows, const Call &call)
{
    const auto lacksRate = [](const SessionRow &row) { return row.usage && !row.usage->cpuPercent; };
    std::vector<SessionInfo> sessions;
    std::ranges::transform(rows, std::back_inserter(sessions), &SessionRow::info);
    for (const Milliseconds pause : {0ms, 500ms}) {
        if (pause > 0ms && std::ranges::none_of(rows, lacksRate))
            return;
        sleepFor(pause, call.stop);
        const std::vector<Result<Usage>> usages = host.measure(sessions, call);
        for (size_t place = 0; place < rows.size(); ++place) {
            const Usage earlier = rows[place].usage.value_or(Usage());
            rows[place].usage = usages[place] ? std::optional(withCpuRate(*usages[place], earlier)) : std::nullopt;
        }
    }
}

struct HostRows
{
    std::vector<SessionRow> shown;
    size_t hidden = 0;
};

Result<HostRows> rowsOf(HostHandle &host, const CommandContext &context, const ListingArguments &arguments)
{
    const SessionFilter filter = SP_TRY(SessionFilter::parse(arguments.filter));
    std::vector<SessionInfo> sessions = SP_TRY(host.list(context.call));
    std::ranges::sort(sessions, {}, &SessionInfo::name);

    // Where the host has no idle timer, idle times come from the journal, which may have missed the latest commands.
    if (!std::ranges::all_of(sessions, [](const SessionInfo &session) { return session.traits->useResetsIdleTimer; }))
        host.catchUpUnlessWatched(context.call);
    Journal &journal = context.fleet.journal();

    HostRows rows;
    const auto approvals =
        PermissionManager(context.fleet).approvalBox().waiting(context.call).value_or(std::vector<Approval>());
    for (const SessionInfo &session : sessions) {
        if (session.tool.empty() && !arguments.all) {
            ++rows.hidden;
            continue;
        }
        SessionRow &row = rows.shown.emplace_back(
            SessionRow{.info = session, .lastCommand = journal.lastCommand(session.key()).value_or(std::nullopt)});
        if (host.isThisComputer())
            row.work = std::make_shared<Work>(host.workOf(session.id).load().value_or(Work()));
        row.noteApprovals(approvals);
    }
    if (arguments.usage || filter.needsUsage())
        measure(host, rows.shown, context.call);
    std::erase_if(rows.shown, [&filter](const SessionRow &row) { return !filter.accepts(row, now()); });
    return rows;
}

Json rowAsJson(const SessionRow &row)
{
    const SessionInfo &info = row.info;
    const Usage usage = row.usage.value_or(Usage());
    const std::optional<Milliseconds> idle = row.idleTime(now());
    const std::optional<Milliseconds> left = row.timeLeft(now());
    Json exposures = info.exposures ? Json::array() : Json();
    for (const Exposure &exposure : info.exposures.value_or(std::vector<Exposure>()))
        exposures.push_back(exposure.name());
    const Work work = row.work ? *row.work : Work();
    const std::optional<AgentState> agentState = row.agentState();
    return {{"host", info.host},
            {"id", info.id},
            {"name", info.name},
            {"state", nameOf(info.state)},
            {"stage", orNull(info.stage)},
            {"trouble", orNull(info.trouble)},
            {"agent", orNull(work.agent)},
            {"agent_state", agentState ? Json(nameOf(*agentState)) : Json()},
            {"agent_note", orNull(row.agentNote())},
            {"project", orNull(work.project)},
            {"branch", orNull(work.branch)},
            {"tool", orNull(info.tool)},
            {"runtime", orNull(info.runtime)},
            {"tenant", orNull(info.tenant)},
            {"idle_seconds", idle ? Json(*idle / 1s) : Json()},
            {"closes_in_seconds", left ? Json(*left / 1s) : Json()},
            {"memory_bytes", orNull(usage.memoryBytes)},
            {"memory_limit_bytes", orNull(row.memoryLimit())},
            {"cpu_percent", usage.cpuPercent ? Json(std::round(*usage.cpuPercent * 10) / 10) : Json()},
            {"pids", orNull(usage.processes)},
            {"exit_reason", orNull(lowercase(info.exitReason()))},
            {"exit_code", orNull(info.exitCode)},
            {"isolated", info.isolated},
            {"exposures", exposures},
            {"work_dir", info.workDir}};
}

Result<void> printRows(const std::vector<SessionRow> &rows, bool withUsage)
{
    std::vector<std::string> headings = {"SESSION", "STATE", "STARTED BY", "IDLE", "LAST COMMAND"};
    if (withUsage)
        headings.insert(headings.begin() + 3, {"CPU", "MEMORY", "LIMIT", "PIDS"});
    const bool withClosingTimes =
        std::ranges::any_of(rows, [](const SessionRow &row) { return row.info.traits->closesWhenIdle; });
    if (withClosingTimes)
        headings.insert(headings.end() - 1, {"CLOSES IN", "RUNTIME", "TENANT"});
    const bool withAgents =
        std::ranges::any_of(rows, [](const SessionRow &row) { return row.work && !row.work->agent.empty(); });
    if (withAgents)
        headings.insert(headings.end() - 1, {"AGENT", "PROJECT", "BRANCH"});
    Table table(headings);

    for (const SessionRow &row : rows) {
        constexpr size_t maxCommandLength = 60;
        const SessionInfo &info = row.info;
        std::string state = info.stateInWords();
        const std::optional<AgentState> agentState = row.agentState();
        for (const std::string &note :
             {std::string(agentState ? nameOf(*agentState) : ""), lowercase(info.exitReason()), info.trouble})
            state += note.empty() ? "" : ", " + note;
        if (!info.isolated)
            state += ", not isolated";
        if (const Exposure *danger = info.danger())
            state += ", dangerous: " + lowercase(danger->title());
        const std::string command = row.lastCommand ? shortened(row.lastCommand->description(), maxCommandLength) : "";
        const std::optional<Milliseconds> idle = row.idleTime(now());

        std::vector<std::string> cells = {info.address(), state, info.tool, idle ? formatAge(*idle) : "", command};
        const Usage usage = row.usage.value_or(Usage());
        if (withUsage)
            cells.insert(cells.begin() + 3, {usage.cpuPercent ? fmt::format("{:.0f}%", *usage.cpuPercent) : "",
                                             usage.memoryBytes ? formatSize(*usage.memoryBytes) : "",
                                             row.memoryLimit() ? formatSize(*row.memoryLimit())
                                                               : (info.isAbleTo(Ability::Usage) ? "none" : ""),
                                             usage.processes ? std::to_string(*usage.processes) : ""});
        const std::optional<Milliseconds> left = row.timeLeft(now());
        if (withClosingTimes)
            cells.insert(cells.end() - 1, {left ? formatDuration(*left) : "", info.runtime, info.tenant});
        if (const Work work = row.work ? *row.work : Work(); withAgents)
            cells.insert(cells.end() - 1, {work.agentTitle, path::name(work.project), work.branch});
        table.add(cells);
    }
    return table.print();
}

Result<int> listSessions(const CommandContext &context, const ListingArguments &arguments)
{
    const std::vector<std::shared_ptr<HostHandle>> hosts = SP_TRY(context.hosts(arguments.host));
    std::vector<std::future<Result<HostRows>>> answers;
    answers.reserve(hosts.size());
    for (const std::shared_ptr<HostHandle> &host : hosts)
        answers.push_back(std::async(std::launch::async, [&, host] { return rowsOf(*host, context, arguments); }));

    int status = succeeded;
    HostRows all;
    for (size_t index = 0; index < hosts.size(); ++index) {
        Result<HostRows> rows = answers[index].get();
        SP_TRY(context.call.check());
        if (rows) {
            std::ranges::move(rows->shown, std::back_inserter(all.shown));
            all.hidden += rows->hidden;
            if (const std::string note = hosts[index]->note(); !note.empty())
                printNote(hosts[index]->name() + ": " + note);
        } else {
            printError(rows.error(), hosts[index]->name());
            status = failed;
        }
    }
    for (const Error &problem : context.fleet.settingsProblems()) {
        printError(problem);
        status = failed;
    }

    Json array = Json::array();
    std::ranges::transform(all.shown, std::back_inserter(array), rowAsJson);
    SP_TRY(arguments.json ? printJson(array) : printRows(all.shown, arguments.usage));
    if (all.hidden > 0 && !arguments.json)
        printNote(counted(all.hidden, "other container") + " not shown; --all shows them.");
    return status;
}

} // namespace

void addListingCommand(Subcommands &commands)
{
    const auto ps = commands.add("ps", "List sessions in every state", listSessions);
    ps.parser.add_option("HOST", ps.arguments.host, "Only this host");
    ps.parser.add_flag("-a,--all", ps.arguments.all, "Also list containers that are not agent sandboxes");
    ps.parser.add_flag("--usage", ps.arguments.usage, "Measure CPU, memory and processes");
    ps.parser.add_flag("--json", ps.arguments.json, "Print one JSON array");
    addChecked(ps.parser, "--filter", ps.arguments.filter,
               "A filter, as in the window: 'state:running idle>10m cpu>50'",
               [](const std::string &text) { return SessionFilter::parse(text).map([](const auto &) {}); });
}

} // namespace sandpiper::cli
