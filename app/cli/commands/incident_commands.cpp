#include "app/cli/output.h"
#include "app/cli/session_choice.h"
#include "core/base/path.h"
#include "core/base/secrets/masking.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/review/quarantine.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace sandpiper::cli {
namespace {

struct TopArguments
{
    std::string address;
    int end = 0;
    bool json = false;
};

struct QuarantineArguments
{
    SessionChoice choice;
    std::string into;
    bool yes = false;
};

Result<void> endProcess(SessionHandle &session, const std::vector<Process> &processes, int id, const Call &call)
{
    const auto process = std::ranges::find(processes, std::to_string(id), &Process::id);
    if (process == processes.end())
        return fail(ErrorKind::NotFound, fmt::format("{} has no process {}.", session.info().address(), id));
    SP_TRY(session.endProcess(*process, call));
    return printLine(fmt::format("Process {} has ended: {}", id, shortened(maskSecrets(process->command), 200)));
}

Result<int> showProcesses(const CommandContext &context, const TopArguments &arguments)
{
    const std::shared_ptr<SessionHandle> session = SP_TRY(context.sessionFor(Ability::Processes, arguments.address));
    const ProcessList earlier = SP_TRY(session->processTree(context.call));
    if (arguments.end > 0)
        return endProcess(*session, earlier.processes, arguments.end, context.call).map([] { return succeeded; });

    // A rate of CPU use needs two samples.
    sleepFor(500ms, context.call.stop);
    Json array = Json::array();
    Table table({"PID", "USER", "CPU", "MEMORY", "COMMAND"});
    for (const Process &process : withCpuRates(SP_TRY(session->processTree(context.call)), earlier).processes) {
        const std::string command = session->host().withoutCredentials(maskSecrets(process.command));
        const std::optional<int> parent = parseInteger<int>(process.parent);
        array.push_back({{"pid", orNull(parseInteger<int>(process.id))},
                         {"parent", parent > 0 ? orNull(parent) : Json()},
                         {"user", process.user},
                         {"cpu_percent", process.cpuPercent ? Json(std::round(*process.cpuPercent * 10) / 10) : Json()},
                         {"memory_bytes", orNull(process.memoryBytes)},
                         {"command", command}});
        table.add({process.id, process.user, process.cpuPercent ? fmt::format("{:.0f}%", *process.cpuPercent) : "",
                   process.memoryBytes ? formatSize(*process.memoryBytes) : "",
                   std::string(2 * std::min<size_t>(process.depth, 20), ' ') + shortened(command, 200)});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return succeeded;
}

Result<bool> quarantineOne(const std::shared_ptr<SessionHandle> &session, const std::string &folder, const Call &call)
{
    const std::vector<QuarantineStep> steps = SP_TRY(quarantine(session, folder, call));
    SP_TRY(printLine(session->info().address() + ": the evidence is in " + folder));
    for (const auto &[title, outcome] : steps)
        SP_TRY(printLine("  " + title + ": " + (outcome ? *outcome : "NOT DONE. " + outcome.error().text())));
    return std::ranges::all_of(steps, [](const QuarantineStep &step) { return step.outcome.has_value(); });
}

Result<int> quarantineSessions(const CommandContext &context, const QuarantineArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    auto [sessions, isComplete] = SP_TRY(arguments.choice.open(context, Ability::CutNetwork));
    const auto isRefused = [](const std::shared_ptr<SessionHandle> &session) {
        const Result<void> possible = checkQuarantine(*session);
        if (!possible)
            printError(possible.error(), session->info().address());
        return !possible;
    };
    isComplete &= std::erase_if(sessions, isRefused) == 0;
    std::map<std::string, std::vector<std::string>> byWarning;
    for (const std::shared_ptr<SessionHandle> &session : sessions) {

        for (const auto &[title, outcome] : planQuarantine(*session)) {
            if (!outcome || title == "Pause")
                byWarning[title + ": " + (outcome ? *outcome : "cannot be done. " + outcome.error().text())].push_back(
                    session->info().address());
        }
    }
    for (const auto &[warning, addresses] : byWarning)
        printNote(joined(addresses, ", ") + ": " + warning);
    if (!arguments.yes && !sessions.empty())
        SP_TRY(askPermission("Quarantine " + counted(sessions.size(), "session") + "?",
                             "The evidence is saved first. Then the network is cut, and the programs are paused.",
                             context.call));

    int status = isComplete ? succeeded : failed;
    for (const std::shared_ptr<SessionHandle> &session : sessions) {
        std::string folder = evidenceFolderFor(*session);
        if (!arguments.into.empty())
            folder = path::resolve(SP_TRY(realPath(".")), path::join(arguments.into, path::name(folder)));
        const Result<bool> isWhole = quarantineOne(session, folder, context.call);
        if (!isWhole)
            printError(isWhole.error(), session->info().address());
        status = isWhole.value_or(false) ? status : failed;
    }
    return status;
}

} // namespace

void addIncidentCommands(Subcommands &commands)
{
    const auto top = commands.add("top", "List a session's processes as a tree, or end one", showProcesses);
    addAddress(top.parser, top.arguments.address);
    top.parser.add_flag("--json", top.arguments.json, "Print one JSON array");
    top.parser.add_option("--end", top.arguments.end, "End this process, and check that it is gone")
        ->type_name("PID")
        ->check(CLI::Range(1, INT_MAX))
        ->excludes("--json");

    const auto contain =
        commands.add("quarantine", "Save the evidence, then cut the network and pause", quarantineSessions);
    contain.arguments.choice.addTo(contain.parser);
    contain.parser.add_option("--into", contain.arguments.into,
                              "The folder in which each session's evidence gets a folder; Sandpiper's data by default");
    contain.parser.add_flag("-y,--yes", contain.arguments.yes, "Do not ask for confirmation");
}

} // namespace sandpiper::cli
