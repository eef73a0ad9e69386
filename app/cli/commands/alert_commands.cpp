#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/monitor/recorder_folder.h"
#include "core/store/alert_json.h"
#include "core/store/alert_log.h"
#include "core/store/preferences.h"
#include "core/team/console/follower.h"

#include <CLI/CLI.hpp>

namespace sandpiper::cli {
namespace {

struct AlertArguments
{
    std::string since;
    std::int64_t id = 0;
    bool silences = true;
    std::string host;
    std::string tenant;
    std::vector<std::string> assignments;
    bool json = false;
};

Result<int> listAlerts(const CommandContext &context, const AlertArguments &arguments)
{
    const Timestamp since = arguments.since.empty() ? Timestamp::max() : SP_TRY(parseSince(arguments.since));
    context.fetchTeamRecord();
    Json array = Json::array();
    Table table({"ID", "RAISED", "STATE", "WHAT"});
    for (const Alert &alert : SP_TRY(AlertLog(context.fleet.journal()).list(since))) {
        array.push_back(alertAsJson(alert));
        std::string state(alert.stateName());
        if (!alert.resolvedAt && !alert.acknowledgedBy.empty())
            state += " by " + alert.acknowledgedBy;
        else if (!alert.resolvedAt && alert.isBeingAcknowledged)
            state = "being acknowledged";
        table.add({std::to_string(alert.id), formatLocal(alert.raisedAt), state, alert.text});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    if (const RecorderFolder folder(context.fleet.folders().data);
        !folder.status() && !folder.isWindowOpen() && !team::linkStatus(context.fleet))
        printNote("Nothing is watching, so no alert is being raised or resolved. “sandpiperctl recorder start” changes "
                  "that.");
    return succeeded;
}

Result<int> silenceAlert(const CommandContext &context, const AlertArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    SP_TRY(AlertLog(context.fleet.journal()).setSilenced(arguments.id, arguments.silences));
    return succeeded;
}

Result<int> acknowledgeAlert(const CommandContext &context, const AlertArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    SP_TRY(AlertLog(context.fleet.journal()).acknowledge(arguments.id));
    if (const Result<void> told = team::synchronise(context.fleet, context.call.within(20s)); !told)
        return fail(told.error().kind, "Your team does not know yet, and will be told with the next connection.",
                    told.error().text());
    return succeeded;
}

Result<void> setThresholds(const CommandContext &context, const AlertArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    const auto change = [&arguments](Preferences &preferences) -> Result<void> {
        ThresholdRule rule = ruleFor(preferences.thresholds, arguments.host, arguments.tenant);
        for (const std::string &assignment : arguments.assignments) {
            const size_t equals = assignment.find('=');
            if (equals == std::string::npos)
                return fail(ErrorKind::Invalid, "“" + printable(assignment) + "” is not KEY=VALUE.", {},
                            "Write it like cpu_for=5m.");
            SP_TRY(rule.set(lowercase(trimmed(assignment.substr(0, equals))), assignment.substr(equals + 1)));
        }
        putRule(preferences.thresholds, std::move(rule));
        return {};
    };
    return editPreferences(context.fleet.folders().settings, change, context.call);
}

Result<int> showOrSetThresholds(const CommandContext &context, const AlertArguments &arguments)
{
    std::vector<ThresholdRule> rules = SP_TRY(loadPreferences(context.fleet.folders().settings)).thresholds;
    // The rule of a host that has been removed can still be taken away.
    if (!arguments.host.empty() && std::ranges::count(rules, arguments.host, &ThresholdRule::host) == 0)
        SP_TRY(context.fleet.host(arguments.host));
    if (!arguments.assignments.empty()) {
        SP_TRY(setThresholds(context, arguments));
        rules = SP_TRY(loadPreferences(context.fleet.folders().settings)).thresholds;
    }

    putRule(rules, ThresholdRule::of(thresholdsFor(rules, {}, {})));
    Json array = Json::array();
    Table table({"HOST", "TENANT", "CPU", "CPU_FOR", "DISK_GROWTH", "APPROVAL_WAIT"});
    for (const ThresholdRule &rule : rules) {
        Json &object = array.emplace_back(Json{{"host", orNull(rule.host)}, {"tenant", orNull(rule.tenant)}});
        std::vector<std::string> cells = {rule.host.empty() ? "any" : rule.host,
                                          rule.tenant.empty() ? "any" : rule.tenant};
        for (const std::string_view key : ThresholdRule::keys)
            object[std::string(key)] = orNull(cells.emplace_back(rule.text(key)));
        table.add(cells);
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return succeeded;
}

} // namespace

void addAlertCommands(Subcommands &commands)
{
    Subcommands alerts =
        commands.group("alerts", "List, silence and acknowledge alerts, and set their thresholds and targets");
    const auto list = alerts.add("ls", "List the open alerts", listAlerts);
    addSince(list.parser, list.arguments.since, "Also those that were resolved within this time, such as 12h");

    const auto silence = alerts.add("silence", "Silence one alert until it is resolved", silenceAlert);
    const auto unsilence = alerts.add("unsilence", "Undo that", silenceAlert);
    unsilence.arguments.silences = false;
    const auto acknowledge = alerts.add("ack", "Tell your team that you have taken an alert on", acknowledgeAlert);
    for (const auto &command : {silence, unsilence, acknowledge})
        command.parser.add_option("ID", command.arguments.id, "As “alerts ls” shows it")->required();

    const auto thresholds = alerts.add("thresholds", "Show the thresholds, or set some", showOrSetThresholds);
    thresholds.parser
        .add_option("SETTINGS", thresholds.arguments.assignments,
                    "Such as cpu=150% cpu_for=5m disk_growth=2g approval_wait=1m. An empty value unsets one")
        ->type_name("KEY=VALUE");
    thresholds.parser.add_option("--host", thresholds.arguments.host, "Set them only for this host");
    thresholds.parser.add_option("--tenant", thresholds.arguments.tenant, "Set them only for this tenant");
    for (const auto &command : {list, thresholds})
        command.parser.add_flag("--json", command.arguments.json, "Print one JSON array");
    addAlertTargetCommands(alerts);
}

} // namespace sandpiper::cli
