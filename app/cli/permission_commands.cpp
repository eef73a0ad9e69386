#include "app/cli/console.h"
#include "app/cli/output.h"
#include "core/base/descriptor.h"
#include "core/permissions/presets.h"
#include "core/permissions/ruleset_file.h"

#include <CLI/CLI.hpp>

#include <unistd.h>

namespace sandpiper::cli {
namespace {

struct PermissionArguments
{
    std::string preset;
    std::string file;
    std::string operation;
    std::string target;
};

Result<Ruleset> chosenRuleset(const PermissionArguments &arguments)
{
    return arguments.file.empty() ? presetNamed(arguments.preset) : readRuleset(arguments.file);
}

Result<int> checkPermission(const Console &, const PermissionArguments &arguments)
{
    const Ruleset ruleset = SP_TRY(chosenRuleset(arguments));
    const ToolOperation operation = SP_TRY(operationNamed(arguments.operation));
    const Decision decision = ruleset.decide(operation, arguments.target);
    SP_TRY(printLine(nameOf(decision.action)));
    SP_TRY(printLine("By " + decision.reason));
    return succeeded;
}

Result<int> printRuleset(const Console &console, const PermissionArguments &arguments)
{
    const Ruleset ruleset = SP_TRY(chosenRuleset(arguments));
    SP_TRY(writeAll(STDOUT_FILENO, rulesetAsJson(ruleset), console.call));
    for (const auto &[operation, rules] : ruleset.operations)
        std::ranges::for_each(ruleset.warnings(operation), printNote);
    return succeeded;
}

} // namespace

void addPermissionCommands(Subcommands &policy)
{
    const auto check =
        policy.add("check", "Print what a ruleset decides for a path or a command, and why", checkPermission);
    const auto print =
        policy.add("rules", "Print a ruleset as JSON, and warn of rules that never decide", printRuleset);
    for (const auto &command : {check, print}) {
        CLI::Option_group *source = command.parser.add_option_group("Ruleset");
        source->add_option("--preset", command.arguments.preset, "default, permissive, readonly, strict or hardened");
        source->add_option("--ruleset", command.arguments.file, "A JSON file");
        source->require_option(1);
    }
    addChecked(check.parser, "OPERATION", check.arguments.operation, "read, write, edit, execute, glob, grep or ls",
               [](const std::string &text) { return operationNamed(text).map([](auto) {}); });
    check.parser.get_option("OPERATION")->required();
    check.parser.add_option("TARGET", check.arguments.target, "A path, or a whole command line")->required();
}

} // namespace sandpiper::cli
