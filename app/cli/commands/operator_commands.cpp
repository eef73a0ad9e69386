#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/team/recorder/roster.h"

#include <CLI/CLI.hpp>

namespace sandpiper::cli {
namespace {

struct OperatorArguments
{
    team::Operator named;
    bool json = false;
};

Result<int> addOperator(const CommandContext &context, const OperatorArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    for (const std::string &host : arguments.named.hosts)
        SP_TRY(context.fleet.host(host));
    const std::string token = SP_TRY(team::Roster(context.fleet.folders().settings).add(arguments.named, context.call));
    SP_TRY(printLine("The token of " + arguments.named.name + ", which is shown only this once: " + token));
    return succeeded;
}

Result<int> listOperators(const CommandContext &context, const OperatorArguments &arguments)
{
    Json array = Json::array();
    Table table({"NAME", "MAY", "HOSTS"});
    for (const team::Operator &one : SP_TRY(team::Roster(context.fleet.folders().settings).load())) {
        array.push_back({{"name", one.name},
                         {"metrics_only", one.readsOnlyMetrics},
                         {"hosts", one.hosts.empty() ? Json() : Json(one.hosts)}});
        table.add({one.name, one.readsOnlyMetrics ? "read metrics" : "follow",
                   one.hosts.empty() ? "all" : joined({one.hosts.begin(), one.hosts.end()}, ", ")});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return succeeded;
}

Result<int> removeOperator(const CommandContext &context, const OperatorArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    SP_TRY(team::Roster(context.fleet.folders().settings).remove(arguments.named.name, context.call));
    return succeeded;
}

} // namespace

void addOperatorCommands(Subcommands &recorder)
{
    Subcommands operators = recorder.group("operator", "Make and revoke the tokens of a team's recorder");
    const auto add = operators.add("add", "Make a token, and print it as the last word", addOperator);
    add.parser.add_option("--host", add.arguments.named.hosts, "Limit it to this host; can be repeated")
        ->allow_extra_args(false);
    add.parser.add_flag("--metrics-only", add.arguments.named.readsOnlyMetrics, "Limit it to /metrics, for Prometheus");
    const auto list = operators.add("ls", "List the operators", listOperators);
    list.parser.add_flag("--json", list.arguments.json, "Print one JSON array");
    for (const auto &command : {add, operators.add("rm", "Revoke a token, and end its connections", removeOperator)})
        command.parser
            .add_option("NAME", command.arguments.named.name, "The name that their actions are recorded under")
            ->required();
}

} // namespace sandpiper::cli
