#include "app/cli/output.h"
#include "app/cli/session_choice.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>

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
    return {
        {"host", info.host},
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
        {"disk_bytes", orNull(row.figures.diskBytes)},
        {"container", info.container.info ? Json(info.container.info->host + "/" + info.container.info->name) : Json()},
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
        headings.insert(headings.begin() + 3, {"CPU", "MEMORY", "LIMIT", "PIDS", "DISK"});
    const bool withClosingTimes = std::ranges::any_of(rows, [](const SessionRow &row) {
        return row.info.traits->closesWhenIdle || (row.info.traits->expires && row.info.idleTimer.endsAt);
    });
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
        if (info.isNetworkCut)
            state += ", network cut";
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
                                             usage.processes ? std::to_string(*usage.processes) : "",
                                             row.figures.diskBytes ? formatSize(*row.figures.diskBytes) : ""});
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
    const ListedRows all =
        SP_TRY(listRows(context, {{arguments.host}, arguments.filter, arguments.all, arguments.usage}));
    int status = all.isComplete ? succeeded : failed;
    for (const Error &problem : context.fleet.settingsProblems()) {
        printError(problem);
        status = failed;
    }

    Json array = Json::array();
    std::ranges::transform(all.rows, std::back_inserter(array), rowAsJson);
    SP_TRY(arguments.json ? printJson(array) : printRows(all.rows, arguments.usage));
    if (all.otherContainers > 0 && !arguments.json)
        printNote(counted(all.otherContainers, "other container") + " not shown; --all shows them.");
    return status;
}

} // namespace

void addListingCommand(Subcommands &commands)
{
    const auto ps = commands.add("ps", "List sessions in every state", listSessions);
    ps.parser.add_option("HOST", ps.arguments.host, "Only this host");
    ps.parser.add_flag("-a,--all", ps.arguments.all, "Also list containers that are not agent sandboxes");
    ps.parser.add_flag("--usage", ps.arguments.usage, "Measure CPU, memory, disk and processes");
    ps.parser.add_flag("--json", ps.arguments.json, "Print one JSON array");
    addFilterOption(ps.parser, ps.arguments.filter, "A filter, as in the window: 'state:running idle>10m cpu>50'");
}

} // namespace sandpiper::cli
