#include "app/cli/output.h"
#include "app/cli/ruleset_choice.h"
#include "core/base/system/descriptor.h"
#include "core/permissions/rule_judge.h"
#include "core/permissions/ruleset_file.h"

#include <CLI/CLI.hpp>

#include <unistd.h>

#include <algorithm>

namespace sandpiper::cli {
namespace {

struct PermissionArguments
{
    RulesetChoice ruleset;
    std::string operation;
    std::string target;
};

Result<int> checkPermission(const CommandContext &context, const PermissionArguments &arguments)
{
    const RuleJudge judge(SP_TRY(SP_TRY(arguments.ruleset.stored(context)).readRules(context.call)));
    const Decision decision = judge.decide(SP_TRY(operationNamed(arguments.operation)), arguments.target);
    SP_TRY(printLine(nameOf(decision.action)));
    SP_TRY(printLine("By " + decision.reason));
    return succeeded;
}

Result<int> printRuleset(const CommandContext &context, const PermissionArguments &arguments)
{
    const Ruleset ruleset = SP_TRY(SP_TRY(arguments.ruleset.stored(context)).readRules(context.call));
    SP_TRY(writeAll(STDOUT_FILENO, rulesetAsJson(ruleset), context.call));
    std::ranges::for_each(RuleJudge(ruleset).warnings(), printNote);
    return succeeded;
}

} // namespace

void addPermissionCommands(Subcommands &policy)
{
    const auto check =
        policy.add("check", "Print what a ruleset decides for a path or a command, and why", checkPermission);
    const auto print =
        policy.add("rules", "Print a ruleset as JSON, and warn about rules that never apply", printRuleset);
    for (const auto &command : {check, print})
        command.arguments.ruleset.addTo(command.parser, true);
    addChecked(check.parser, "OPERATION", check.arguments.operation, "read, write, edit, execute, glob, grep or ls",
               [](const std::string &text) { return operationNamed(text).map([](auto) {}); });
    check.parser.get_option("OPERATION")->required();
    check.parser.add_option("TARGET", check.arguments.target, "A path, or a whole command line")->required();
}

} // namespace sandpiper::cli
