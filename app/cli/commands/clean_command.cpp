#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/gate/host_cleaner.h"

#include <CLI/CLI.hpp>

#include <algorithm>

namespace sandpiper::cli {
namespace {

struct CleanArguments
{
    std::string host;
    std::vector<std::string> names;
    std::string stoppedFor;
    bool dryRun = false;
    bool yes = false;
    bool json = false;
};

Result<std::vector<Leftover>> onlyNamed(std::vector<Leftover> all, const std::vector<std::string> &names)
{
    for (const std::string &name : names) {
        if (std::ranges::count(all, name, &Leftover::name) == 0)
            return fail(ErrorKind::NotFound, "“" + printable(name) + "” is not among this host's leftovers.");
    }
    std::erase_if(all, [&](const Leftover &one) { return !names.empty() && std::ranges::count(names, one.name) == 0; });
    return all;
}

Result<void> printLeftovers(const std::vector<Leftover> &leftovers, bool asJson)
{
    Json array = Json::array();
    Table table({"NAME", "DISK", "WHY", "IF IT IS REMOVED"});
    for (const Leftover &one : leftovers) {
        array.push_back({{"name", one.name},
                         {"kind", one.kindName()},
                         {"bytes", orNull(one.bytes)},
                         {"reason", one.reason},
                         {"loss", one.loss}});
        table.add({one.name, one.bytes ? formatSize(*one.bytes) : "", one.reason, one.loss});
    }
    if (asJson)
        return printJson(array);
    return leftovers.empty() ? Result<void>() : table.print();
}

Result<int> cleanHost(const CommandContext &context, const CleanArguments &arguments)
{
    CleaningRules rules;
    if (!arguments.stoppedFor.empty())
        rules.stoppedFor = SP_TRY(parseDuration(arguments.stoppedFor));
    const std::shared_ptr<HostHandle> host = SP_TRY(context.fleet.host(arguments.host));
    const HostCleaner cleaner = host->cleaner(rules);
    const std::vector<Leftover> leftovers = SP_TRY(onlyNamed(SP_TRY(cleaner.find(context.call)), arguments.names));
    SP_TRY(printLeftovers(leftovers, arguments.json));
    if (leftovers.empty() || arguments.dryRun) {
        printNote(leftovers.empty() ? "Nothing to clean up." : tallyOf(leftovers) + ".");
        return succeeded;
    }
    SP_TRY(host->checkWritable());
    if (!arguments.yes)
        SP_TRY(
            askPermission("Clean up " + host->name() + "?", "This removes " + tallyOf(leftovers) + ".", context.call));

    const std::vector<Result<void>> outcomes = SP_TRY(cleaner.remove(leftovers, context.call));
    std::vector<Leftover> removed;
    for (size_t place = 0; place < leftovers.size(); ++place) {
        if (outcomes[place])
            removed.push_back(leftovers[place]);
        else
            printError(outcomes[place].error(), printable(leftovers[place].name));
    }
    printNote("Removed " + tallyOf(removed) + ".");
    return removed.size() == leftovers.size() ? succeeded : failed;
}

} // namespace

void addCleanCommand(Subcommands &commands)
{
    const auto clean =
        commands.add("clean", "List orphans, long-stopped sandboxes and superseded images, and remove them", cleanHost);
    clean.parser.add_option("HOST", clean.arguments.host, "A container engine, a service, or local")->required();
    clean.parser.add_option("NAME", clean.arguments.names, "Only these items");
    addChecked(clean.parser, "--stopped-for", clean.arguments.stoppedFor,
               "How long a sandbox must have been stopped or closed; 7d by default",
               [](const std::string &text) { return parseDuration(text).map([](auto) {}); });
    clean.parser.add_flag("-n,--dry-run", clean.arguments.dryRun, "List the items without removing them");
    clean.parser.add_flag("-y,--yes", clean.arguments.yes, "Do not ask for confirmation");
    clean.parser.add_flag("--json", clean.arguments.json, "Print one JSON array");
}

} // namespace sandpiper::cli
