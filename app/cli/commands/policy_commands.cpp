#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/system/descriptor.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gate/host_policy.h"
#include "core/policy/overrides_file.h"
#include "core/policy/policy_json.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <unistd.h>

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
    bool exitsByDifference = false;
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

/// A change to one service, ready to be sent.
struct PlannedPolicy
{
    std::shared_ptr<HostHandle> host;
    ServicePolicy seen;
    PolicyValues wanted;
    PolicyReview review;
};

Result<PlannedPolicy> planPolicy(const CommandContext &context, const std::string &name, const PolicyValues &written,
                                 bool isDryRun)
{
    PlannedPolicy plan{SP_TRY(context.fleet.host(name))};
    if (!isDryRun)
        SP_TRY(plan.host->checkWritable());
    plan.seen = SP_TRY(plan.host->policy().read(context.call));
    plan.wanted = withItsAliases(plan.seen, written);
    plan.review = reviewPolicy(plan.seen, plan.wanted, SP_TRY(plan.host->list(context.call)));
    if (!plan.review.refusals.empty())
        return fail(ErrorKind::Invalid, joined(plan.review.refusals, " "), {}, "Nothing was sent.");
    return plan;
}

Result<void> applyPlan(const PlannedPolicy &plan, const std::string &prefix, const Call &call)
{
    const PolicyOutcome outcome = SP_TRY(plan.host->policy().apply(plan.seen, plan.wanted, call));
    if (!outcome.shortfalls.empty())
        return fail(ErrorKind::Failed, "Some changes did not take effect. " + joined(outcome.shortfalls, " "));
    if (plan.review.changes.empty())
        return {};
    return printLine(
        prefix
        + (plan.seen.outlastsRestart
               ? "Applied."
               : "Applied. The change is lost when the service restarts, unless you export it as an overrides file."));
}

/// Nothing is sent to any of the services unless all of them could take the change.
Result<int> changePolicy(const CommandContext &context, const PolicyArguments &arguments, const PolicyValues &written)
{
    const std::vector<std::string> names = split(arguments.host, ',');
    std::vector<PlannedPolicy> plans;
    std::vector<std::pair<std::string, PolicyReview>> reviews;
    std::vector<std::string> losses;
    for (const std::string &name : names.empty() ? std::vector{arguments.host} : names) {
        Result<PlannedPolicy> plan = planPolicy(context, std::string(trimmed(name)), written, arguments.dryRun);
        if (!plan && names.size() > 1)
            plan.error().message = printable(name) + ": " + plan.error().message;
        const PlannedPolicy &added = plans.emplace_back(SP_TRY(std::move(plan)));
        reviews.emplace_back(added.host->name(), added.review);
        losses.insert(losses.end(), added.review.losses.begin(), added.review.losses.end());
    }
    for (const std::string &line : previewOf(reviews))
        SP_TRY(printLine(line));

    const bool differs =
        std::ranges::any_of(plans, [](const PlannedPolicy &plan) { return !plan.review.changes.empty(); });
    if (arguments.dryRun)
        return differs && arguments.exitsByDifference ? policyDiffers : succeeded;
    if (!losses.empty() && !arguments.yes)
        SP_TRY(askPermission("Apply this to " + joined(names, ", ") + "?", joined(losses, " "), context.call));

    int status = succeeded;
    for (const PlannedPolicy &plan : plans) {
        const std::string subject = plans.size() > 1 ? plan.host->name() : "";
        if (const Result<void> applied = applyPlan(plan, subject.empty() ? "" : subject + ": ", context.call);
            !applied) {
            printError(applied.error(), subject);
            status = failed;
        }
    }
    return status;
}

Result<int> reapplyPolicy(const CommandContext &context, const PolicyArguments &arguments)
{
    const PolicyDrift drift = SP_TRY(SP_TRY(context.fleet.host(arguments.host))->policy().drift(context.call));
    const int status = SP_TRY(changePolicy(context, arguments, drift.undoing()));
    if (!drift.fixed.empty())
        return fail(ErrorKind::Failed,
                    "These can be set only when the service starts: " + joined(drift.fixed, "; ") + ".", {},
                    "Start it with the intended settings, or accept these.");
    return status;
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
    if (arguments.file != "-")
        return changePolicy(context, arguments, SP_TRY(readOverridesFile(arguments.file)));
    std::string bytes;
    SP_TRY(pump(std::bind_front(readSome, STDIN_FILENO), collectInto(bytes, mebibyte), context.call));
    return changePolicy(context, arguments, SP_TRY(parseOverrides(bytes, "standard input")));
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
    addDriftCommands(policy);
    const auto get = policy.add("get", "Show the current policy", showPolicy);
    const auto set = policy.add("set", "Preview a change, apply it and check the result", setPolicy);
    const auto history = policy.add("history", "List the changes made from this computer", showPolicyHistory);
    const auto revert = policy.add("revert", "Revert a change", revertPolicy);
    const auto load = policy.add("import", "Apply an overrides file", importPolicy);
    const auto save = policy.add("export", "Print the policy as a file for SANDBOXD_POLICY_OVERRIDES", exportPolicy);
    const auto reapply =
        policy.add("reapply", "Apply the intended policy again, where the service has drifted from it", reapplyPolicy);
    for (const auto &command : {get, history, revert, save, reapply})
        command.parser.add_option("HOST", command.arguments.host, "A sandboxd host")->required();
    for (const auto &command : {set, load})
        command.parser
            .add_option("HOST", command.arguments.host, "A sandboxd host, or several with commas between them")
            ->required();

    set.parser.add_option("SETTINGS", set.arguments.assignments, "Such as mem_limit=2g runtimes.python.cpus=1")
        ->type_name("KEY=VALUE")
        ->required();
    revert.parser.add_option("REVISION", revert.arguments.revision, "The revision to revert; the latest by default");
    load.parser.add_option("FILE", load.arguments.file, "A JSON file, or - for standard input")->required();
    get.parser.add_flag("--json", get.arguments.json, "Print one JSON object");
    history.parser.add_flag("--json", history.arguments.json, "Print one JSON array");
    for (const auto &command : {set, revert, load, reapply}) {
        command.parser.add_flag("--dry-run", command.arguments.dryRun, "Show the effects without applying anything");
        command.parser
            .add_flag("--exit-code", command.arguments.exitsByDifference,
                      "With --dry-run, exit with 3 if anything differs")
            ->needs("--dry-run");
        command.parser.add_flag("-y,--yes", command.arguments.yes, "Do not ask before sessions or files are lost");
    }
}

} // namespace sandpiper::cli
