#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/gate/host_policy.h"
#include "core/policy/overrides_file.h"
#include "core/policy/policy_json.h"

#include <CLI/CLI.hpp>

#include <algorithm>

namespace sandpiper::cli {
namespace {

struct PolicyArguments
{
    std::string host;
    std::vector<std::string> assignments;
    std::string file;
    int revision = 0;
    bool json = false;
    bool dryRun = false;
    bool yes = false;
};

Result<int> showPolicy(const CommandContext &context, const PolicyArguments &arguments)
{
    const ServicePolicy policy = SP_TRY(SP_TRY(context.fleet.host(arguments.host))->policy().read(context.call));
    PolicyValues effective;
    Table table({"KEY", "VALUE", "MEANING"});
    for (const PolicyKey &key : keysOf(policy)) {
        const PolicyValue value = effective[key.text()] = key.effectiveIn(policy.values);
        const bool follows = !key.runtime.empty() && policy.values.at(key.text()) == PolicyValue();
        table.add(
            {key.text(), PolicyKey{key.field}.write(value), key.label() + (follows ? ", same as the service" : "")});
    }
    Json object = policyToJson(effective);
    for (const Fact &setting : policy.fixed) {
        table.add({"", setting.value, setting.name + ", set when the service starts"});
        object["fixed"][replacedAll(lowercase(setting.name), " ", "_")] = setting.value;
    }
    SP_TRY(arguments.json ? printJson(object) : table.print());
    return succeeded;
}

Result<void> printReview(const PolicyReview &review)
{
    for (const PolicyChange &change : review.changes)
        SP_TRY(printLine(change.text()));
    for (const std::string &warning : review.warnings)
        SP_TRY(printLine("Warning: " + warning));
    for (const std::string &loss : review.losses)
        SP_TRY(printLine("Warning: " + loss));
    for (const std::string &effect : review.effects)
        SP_TRY(printLine(effect));
    return {};
}

Result<int> changePolicy(const CommandContext &context, const PolicyArguments &arguments, const PolicyValues &written)
{
    const std::shared_ptr<HostHandle> host = SP_TRY(context.fleet.host(arguments.host));
    if (!arguments.dryRun)
        SP_TRY(host->checkWritable());
    const ServicePolicy seen = SP_TRY(host->policy().read(context.call));
    const PolicyValues wanted = withItsAliases(seen, written);
    const PolicyReview review = reviewPolicy(seen, wanted, SP_TRY(host->list(context.call)));
    if (!review.refusals.empty())
        return fail(ErrorKind::Invalid, joined(review.refusals, " "), {}, "Nothing was sent.");
    SP_TRY(review.changes.empty() ? printLine("The policy already has these values.") : printReview(review));
    if (review.changes.empty() || arguments.dryRun)
        return succeeded;
    if (!review.losses.empty() && !arguments.yes)
        SP_TRY(askPermission("Apply this to " + host->name() + "?", joined(review.losses, " "), context.call));

    const PolicyOutcome outcome = SP_TRY(host->policy().apply(seen, wanted, context.call));
    if (!outcome.shortfalls.empty())
        return fail(ErrorKind::Failed, "Some changes did not take effect. " + joined(outcome.shortfalls, " "));
    SP_TRY(printLine(
        seen.outlastsRestart
            ? "Applied."
            : "Applied. The change is lost when the service restarts, unless you export it as an overrides file."));
    return succeeded;
}

Result<PolicyValues> valuesAssigned(const std::vector<std::string> &assignments)
{
    PolicyValues values;
    for (const std::string &assignment : assignments) {
        const size_t equals = assignment.find('=');
        if (equals == std::string::npos)
            return fail(ErrorKind::Invalid, "“" + printable(assignment) + "” is not KEY=VALUE.", {},
                        "Write it like mem_limit=2g, and quote a value that contains a space.");
        SP_TRY(assignOnce(values, assignment.substr(0, equals), assignment.substr(equals + 1)));
    }
    return values;
}

Result<int> setPolicy(const CommandContext &context, const PolicyArguments &arguments)
{
    return changePolicy(context, arguments, SP_TRY(valuesAssigned(arguments.assignments)));
}

Result<int> importPolicy(const CommandContext &context, const PolicyArguments &arguments)
{
    return changePolicy(context, arguments, SP_TRY(readOverridesFile(arguments.file)));
}

Result<int> exportPolicy(const CommandContext &context, const PolicyArguments &arguments)
{
    const ServicePolicy policy = SP_TRY(SP_TRY(context.fleet.host(arguments.host))->policy().read(context.call));
    SP_TRY(printJson(policyToJson(policy.certainValues())));
    return succeeded;
}

Result<int> showPolicyHistory(const CommandContext &context, const PolicyArguments &arguments)
{
    const std::vector<PolicyRevision> revisions =
        SP_TRY(SP_TRY(context.fleet.host(arguments.host))->policy().revisions());
    Json array = Json::array();
    Table table({"REVISION", "TIME", "CHANGES"});
    for (const PolicyRevision &revision : revisions) {
        const std::string changes = describeChanges(revision.changes);
        array.push_back({{"revision", revision.number}, {"at", formatUtc(revision.at)}, {"changes", changes}});
        table.add({std::to_string(revision.number), formatLocal(revision.at), changes});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return succeeded;
}

Result<int> revertPolicy(const CommandContext &context, const PolicyArguments &arguments)
{
    const std::shared_ptr<HostHandle> host = SP_TRY(context.fleet.host(arguments.host));
    const std::vector<PolicyRevision> revisions = SP_TRY(host->policy().revisions());
    const auto chosen = arguments.revision == 0
                            ? revisions.begin()
                            : std::ranges::find(revisions, arguments.revision, &PolicyRevision::number);
    if (chosen == revisions.end())
        return fail(ErrorKind::NotFound, "There is no such revision.", {}, "“policy history” lists them.");
    const std::string overtaken = chosen->overtakenIn(SP_TRY(host->policy().read(context.call)));
    if (!overtaken.empty() && !arguments.yes && !arguments.dryRun)
        SP_TRY(askPermission("Revert anyway?", overtaken, context.call));
    return changePolicy(context, arguments, chosen->undoing());
}

} // namespace

void addPolicyCommands(Subcommands &commands)
{
    Subcommands policy =
        commands.group("policy", "Read and change a sandboxd service's limits and timeouts; test permission rulesets");
    addPermissionCommands(policy);
    const auto get = policy.add("get", "Show the current policy", showPolicy);
    const auto set = policy.add("set", "Preview a change, apply it and check the result", setPolicy);
    const auto history = policy.add("history", "List the changes made from this computer", showPolicyHistory);
    const auto revert = policy.add("revert", "Revert a change", revertPolicy);
    const auto load = policy.add("import", "Apply an overrides file", importPolicy);
    const auto save = policy.add("export", "Print the policy as a file for SANDBOXD_POLICY_OVERRIDES", exportPolicy);
    for (const auto &command : {get, set, history, revert, load, save})
        command.parser.add_option("HOST", command.arguments.host, "A sandboxd host")->required();

    set.parser.add_option("SETTINGS", set.arguments.assignments, "Such as mem_limit=2g runtimes.python.cpus=1")
        ->type_name("KEY=VALUE")
        ->required();
    revert.parser.add_option("REVISION", revert.arguments.revision, "The revision to revert; the latest by default");
    load.parser.add_option("FILE", load.arguments.file, "A JSON file")->required();
    get.parser.add_flag("--json", get.arguments.json, "Print one JSON object");
    history.parser.add_flag("--json", history.arguments.json, "Print one JSON array");
    for (const auto &command : {set, revert, load}) {
        command.parser.add_flag("--dry-run", command.arguments.dryRun, "Show the effects without applying anything");
        command.parser.add_flag("-y,--yes", command.arguments.yes, "Do not ask before sessions or files are lost");
    }
}

} // namespace sandpiper::cli
