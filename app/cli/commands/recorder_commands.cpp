#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/recorder/disk_budget.h"
#include "core/recorder/recorder_process.h"
#include "core/store/usage_history.h"
#include "core/team/console/follower.h"

#include <CLI/CLI.hpp>
#include <cmath>
#include <fmt/format.h>

namespace sandpiper::cli {

namespace {

struct RecorderArguments
{
    bool atLogin = false;
    bool forGood = false;
    bool json = false;
};

struct UsageArguments
{
    std::string host;
    std::string since = "1h";
    std::string by = "session";
    bool json = false;
};

Result<int> startRecorder(const CommandContext &context, const RecorderArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    SP_TRY(context.fleet.journal().revision());
    const RecorderProcess recorder(context.fleet.environment());
    SP_TRY(recorder.saveSwitch(true, context.call));
    const bool isNew = SP_TRY(recorder.start(context.call));
    const RecorderStatus status = SP_TRY(recorder.awaitStart(context.call));
    if (arguments.atLogin)
        SP_TRY(recorder.setStartsAtLogin(true));
    printNote(fmt::format("The recorder is running{}, as process {}.{}", isNew ? "" : " already", status.process,
                          arguments.atLogin ? " It will also start when you log in." : ""));
    return succeeded;
}

Result<int> stopRecorder(const CommandContext &context, const RecorderArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    const RecorderProcess recorder(context.fleet.environment());
    SP_TRY(arguments.forGood ? recorder.turnOff(context.call) : recorder.stop(context.call));
    const bool isOn = loadPreferences(context.fleet.folders().settings).value_or(Preferences()).recordsInBackground;
    printNote(isOn ? "The recorder is stopped. The window and “run” start it again, unless you add --for-good."
                   : "The recorder is off, until “sandpiperctl recorder start”.");
    return succeeded;
}

Result<int> showRecorder(const CommandContext &context, const RecorderArguments &arguments)
{
    const RecorderProcess recorder(context.fleet.environment());
    const std::optional<RecorderStatus> status = recorder.status();
    const Preferences preferences = SP_TRY(loadPreferences(context.fleet.folders().settings));
    const RecordingSize size = SP_TRY(measureRecording(context.fleet));
    const std::map<std::string, std::string> unrecorded = status.value_or(RecorderStatus()).unrecorded;
    if (arguments.json) {
        SP_TRY(printJson({{"running", status.has_value()},
                          {"pid", status ? Json(status->process) : Json()},
                          {"since", status && status->since != Timestamp() ? Json(formatUtc(status->since)) : Json()},
                          {"enabled", preferences.recordsInBackground},
                          {"at_login", recorder.startsAtLogin()},
                          {"not_recorded", unrecorded},
                          {"disk_bytes", size.journal + size.checkpoints},
                          {"budget_bytes", preferences.diskBudget}}));
        return status ? succeeded : failed;
    }

    SP_TRY(printLine(status                            ? fmt::format("Running as process {}.", status->process)
                     : preferences.recordsInBackground ? "Stopped. “sandpiperctl recorder start” starts it."
                                                       : "Stopped, and turned off."));
    for (const auto &[host, reason] : unrecorded)
        SP_TRY(printLine(printable("Not recorded: " + host + ". " + reason)));
    if (recorder.startsAtLogin())
        SP_TRY(printLine("It starts when you log in."));
    SP_TRY(printLine(fmt::format("The record takes {} of its budget of {}.",
                                 formatSize(size.journal + size.checkpoints), formatSize(preferences.diskBudget))));
    return status ? succeeded : failed;
}

Result<int> showUsage(const CommandContext &context, const UsageArguments &arguments)
{
    context.fetchTeamRecord();
    const UsageGrouping grouping = arguments.by == "session"  ? UsageGrouping::Session
                                   : arguments.by == "tenant" ? UsageGrouping::Tenant
                                                              : UsageGrouping::Host;
    const std::vector<UsageTotal> totals = SP_TRY(
        UsageHistory(context.fleet.journal()).totals(arguments.host, SP_TRY(parseSince(arguments.since)), grouping));
    // A host that has been removed still has its record.
    if (totals.empty())
        SP_TRY(context.hosts(arguments.host));

    Json array = Json::array();
    Table table({grouping == UsageGrouping::Session  ? "SESSION"
                 : grouping == UsageGrouping::Tenant ? "TENANT"
                                                     : "HOST",
                 "CPU TIME", "PEAK MEMORY", "DISK"});
    const auto sizeOrBlank = [](std::optional<std::uint64_t> bytes) { return bytes ? formatSize(*bytes) : ""; };
    for (const UsageTotal &total : totals) {
        array.push_back({{"name", orNull(total.name)},
                         {"host", orNull(total.host)},
                         {"tenant", orNull(total.tenant)},
                         {"cpu_seconds", orNull(total.cpuSeconds)},
                         {"peak_memory_bytes", orNull(total.peakMemoryBytes)},
                         {"disk_bytes", orNull(total.diskBytes)}});
        table.add({grouping == UsageGrouping::Session ? total.host + "/" + total.name : total.name,
                   total.cpuSeconds ? formatElapsed(Milliseconds(std::llround(*total.cpuSeconds * 1000))) : "",
                   sizeOrBlank(total.peakMemoryBytes), sizeOrBlank(total.diskBytes)});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    if (!RecorderProcess(context.fleet.environment()).status() && !team::linkStatus(context.fleet))
        printNote(
            "The recorder is not running, so usage is not being recorded. “sandpiperctl recorder start” starts it.");
    return succeeded;
}

} // namespace

void addRecorderCommands(Subcommands &commands)
{
    Subcommands recorder = commands.group("recorder", "Record every host in the background");
    const auto start = recorder.add("start", "Start the recorder, and turn it on if it was off", startRecorder);
    start.parser.add_flag("--at-login", start.arguments.atLogin, "Also start it whenever you log in to a desktop");
    const auto stop = recorder.add("stop", "Stop the recorder", stopRecorder);
    stop.parser.add_flag("--for-good", stop.arguments.forGood,
                         "Also keep the window, “run” and logging in from starting it");
    const auto status =
        recorder.add("status", "Say whether the recorder is running, and exit with 1 if not", showRecorder);
    status.parser.add_flag("--json", status.arguments.json, "Print one JSON object");

    addOperatorCommands(recorder);

    const auto usage = commands.add("usage", "Show the CPU, memory and disk that sessions have used", showUsage);
    usage.parser.add_option("HOST", usage.arguments.host, "Only this host");
    addSince(usage.parser, usage.arguments.since, "How far back to look; 1h by default");
    usage.parser.add_option("--by", usage.arguments.by, "What to add up; each session by default")
        ->transform(CLI::IsMember({"session", "tenant", "host"}, CLI::ignore_case));
    usage.parser.add_flag("--json", usage.arguments.json, "Print one JSON array");
}

} // namespace sandpiper::cli
