#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "app/cli/questions.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/delivery/alert_courier.h"
#include "core/delivery/alert_sending.h"
#include "core/monitor/recorder_folder.h"

#include <CLI/CLI.hpp>

#include <unistd.h>

namespace sandpiper::cli {
namespace {

struct TargetArguments
{
    AlertTarget target;
    std::string format;
    std::vector<std::string> kinds;
    bool json = false;
};

AlertTargets targetsOf(const CommandContext &context)
{
    return AlertTargets(context.fleet.folders().settings);
}

Result<int> addTarget(const CommandContext &context, const TargetArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    AlertTarget target = arguments.target;
    target.format = AlertTarget::formatNamed(arguments.format).value_or(AlertTarget::PlainJson);
    target.address =
        trimmed(target.address == "-" ? SP_TRY(readLine(STDIN_FILENO, true, context.call)) : target.address);
    if (!target.authorityFile.empty())
        target.authorityFile = SP_TRY(realPath(target.authorityFile));
    for (const std::string &host : target.hosts)
        SP_TRY(context.fleet.host(host));
    for (const std::string &name : arguments.kinds)
        target.kinds.insert(alertKindNamed(name).value_or(Alert::OutOfMemory));
    SP_TRY(targetsOf(context).add(target, context.call));
    if (!RecorderFolder(context.fleet.folders().data).status())
        printNote("Alerts are sent by the recorder, which is not running. “sandpiperctl recorder start” starts it.");
    return succeeded;
}

Result<int> listTargets(const CommandContext &context, const TargetArguments &arguments)
{
    std::map<std::string, std::string> problems = SP_TRY(AlertCourier::problems(context.fleet.journal()));
    Json array = Json::array();
    Table table({"NAME", "FORMAT", "ADDRESS", "ONLY", "PROBLEM"});
    for (const AlertTarget &target : SP_TRY(targetsOf(context).load())) {
        const std::string format(AlertTarget::formatNames.at(target.format));
        std::vector<std::string> only;
        only.reserve(target.kinds.size());
        for (const Alert::Kind kind : target.kinds)
            only.emplace_back(nameOf(kind));
        array.push_back({{"name", target.name},
                         {"format", format},
                         {"address", target.shownAddress()},
                         {"hosts", target.hosts},
                         {"kinds", only},
                         {"problem", orNull(problems[target.name])}});
        only.insert(only.begin(), target.hosts.begin(), target.hosts.end());
        table.add({target.name, format, target.shownAddress(), joined(only, ", "), problems[target.name]});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return succeeded;
}

Result<int> removeTarget(const CommandContext &context, const TargetArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    SP_TRY(targetsOf(context).remove(arguments.target.name, context.call));
    return succeeded;
}

Result<int> testTarget(const CommandContext &context, const TargetArguments &arguments)
{
    SP_TRY(sendTestAlert(SP_TRY(targetsOf(context).find(arguments.target.name)), context.fleet.environment(),
                         context.call));
    printNote("A test alert was delivered, and then resolved.");
    return succeeded;
}

} // namespace

void addAlertTargetCommands(Subcommands &alerts)
{
    std::vector<std::string> kinds;
    kinds.reserve(Alert::kinds.size());
    for (const Alert::Kind kind : Alert::kinds)
        kinds.emplace_back(nameOf(kind));

    Subcommands targets = alerts.group("target", "Have the recorder send alerts to a webhook or a command");
    const auto add = targets.add("add", "Save a target", addTarget);
    const auto list = targets.add("ls", "List the targets, and say which are failing", listTargets);
    list.parser.add_flag("--json", list.arguments.json, "Print one JSON array");
    for (const auto &command : {add, targets.add("rm", "Remove a target", removeTarget),
                                targets.add("test", "Send it a made-up alert, and then its end", testTarget)})
        command.parser.add_option("NAME", command.arguments.target.name, "Your name for it")->required();

    AlertTarget &target = add.arguments.target;
    add.parser.add_option("FORMAT", add.arguments.format, "What it takes")
        ->required()
        ->transform(
            CLI::IsMember(std::vector<std::string>(AlertTarget::formatNames.begin(), AlertTarget::formatNames.end()),
                          CLI::ignore_case));
    add.parser
        .add_option("ADDRESS", target.address,
                    "A URL, or a shell command that reads JSON. “-” reads it from standard input")
        ->required();
    add.parser.add_option("--host", target.hosts, "Send only this host's alerts; can be repeated")
        ->allow_extra_args(false);
    add.parser.add_option("--kind", add.arguments.kinds, "Send only this kind; can be repeated")
        ->allow_extra_args(false)
        ->transform(CLI::IsMember(kinds, CLI::ignore_case));
    add.parser.add_option("--token-env", target.tokenVariable,
                          "The recorder's variable that holds a bearer token for it");
    add.parser.add_option("--ca-file", target.authorityFile, "The certificate of a private certificate authority");
}

} // namespace sandpiper::cli
