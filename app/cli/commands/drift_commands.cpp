#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/gate/host_policy.h"

#include <CLI/CLI.hpp>

namespace sandpiper::cli {
namespace {

struct DriftArguments
{
    std::string host;
    std::vector<std::string> hosts;
    bool all = false;
    bool json = false;
};

Result<int> showDrift(const CommandContext &context, const DriftArguments &arguments)
{
    const PolicyDrift drift = SP_TRY(SP_TRY(context.fleet.host(arguments.host))->policy().drift(context.call));
    Json array = Json::array();
    Table table({"KEY", "INTENDED", "NOW"});
    for (const auto &[key, intended, present] : drift.changes) {
        array.push_back({{"key", key.text()}, {"intended", key.write(intended)}, {"now", key.write(present)}});
        table.add({key.text(), key.write(intended), key.write(present)});
    }
    if (arguments.json)
        SP_TRY(printJson({{"changes", array}, {"fixed", drift.fixed}}));
    else if (!drift.changes.empty())
        SP_TRY(table.print());
    else if (drift.isEmpty())
        SP_TRY(printLine("The policy is as intended."));
    for (const std::string &setting : arguments.json ? std::vector<std::string>() : drift.fixed)
        SP_TRY(printLine("Set when the service starts. " + setting));
    return drift.isEmpty() ? succeeded : policyDiffers;
}

Result<int> acceptDrift(const CommandContext &context, const DriftArguments &arguments)
{
    const HostPolicy policy = SP_TRY(context.fleet.host(arguments.host))->policy();
    const PolicyDrift drift = SP_TRY(policy.drift(context.call));
    if (!drift.isEmpty())
        SP_TRY(policy.accept(drift.text(), context.call));
    SP_TRY(printLine(drift.isEmpty() ? "The policy is as intended." : "Accepted. " + drift.text()));
    return succeeded;
}

Result<int> compareServices(const CommandContext &context, const DriftArguments &arguments)
{
    std::vector<std::string> headings = {"SETTING"};
    std::vector<ServicePolicy> policies;
    for (const std::string &name : arguments.hosts) {
        policies.push_back(SP_TRY(SP_TRY(context.fleet.host(name))->policy().read(context.call)));
        headings.push_back(name);
    }

    const std::vector<ComparedSetting> settings = comparePolicies(policies);
    Json array = Json::array();
    Table table(headings);
    for (const ComparedSetting &setting : settings) {
        if (!arguments.all && !setting.differs())
            continue;
        Json &object = array.emplace_back(Json{{"key", orNull(setting.key)}, {"label", setting.label}});
        for (size_t place = 0; place < policies.size(); ++place)
            object["values"][arguments.hosts[place]] = orNull(setting.values[place]);
        std::vector<std::string> cells = setting.values;
        cells.insert(cells.begin(), setting.key.empty() ? setting.label : setting.key);
        table.add(cells);
    }
    SP_TRY(arguments.json ? printJson(array) : array.empty() ? printLine("They have the same policy.") : table.print());
    return std::ranges::any_of(settings, &ComparedSetting::differs) ? policyDiffers : succeeded;
}

} // namespace

void addDriftCommands(Subcommands &policy)
{
    const auto drift =
        policy.add("drift", "Show how the policy differs from the intended one, and exit with 3 if it does", showDrift);
    const auto accept = policy.add("accept", "Make the present policy the intended one", acceptDrift);
    for (const auto &command : {drift, accept})
        command.parser.add_option("HOST", command.arguments.host, "A sandboxd host")->required();
    drift.parser.add_flag("--json", drift.arguments.json, "Print one JSON object");

    const auto compare =
        policy.add("compare", "Show where services' policies differ, and exit with 3 if they do", compareServices);
    compare.parser.add_option("HOST", compare.arguments.hosts, "Two or more sandboxd hosts")
        ->required()
        ->expected(2, -1);
    compare.parser.add_flag("--all", compare.arguments.all, "Also show what they agree on");
    compare.parser.add_flag("--json", compare.arguments.json, "Print one JSON array");
}

} // namespace sandpiper::cli
