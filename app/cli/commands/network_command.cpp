#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/text.h"

#include <CLI/CLI.hpp>

namespace sandpiper::cli {
namespace {

const std::map<std::string, NetworkChange::Kind> networkActions = {{"allow", NetworkChange::Allow},
                                                                   {"deny", NetworkChange::Deny},
                                                                   {"cut", NetworkChange::Cut},
                                                                   {"restore", NetworkChange::Restore}};

struct NetworkArguments
{
    std::string address;
    std::string action;
    std::string place;
    bool forProject = false;
    bool json = false;
};

Result<void> printNetwork(const NetworkRules &network, bool asJson)
{
    Json rules = Json::array();
    Table table({"PLACE", "RULE", "FROM"});
    for (const NetworkRule &rule : network.rules) {
        const std::string source(nameOf(rule.source));
        rules.push_back({{"place", rule.place}, {"allowed", rule.allows}, {"source", source}});
        table.add({rule.place, rule.allows ? "allowed" : "denied", source});
    }
    if (asJson)
        return printJson({{"network", NetworkAccess{network.kind}.kindName()},
                          {"cut", network.isCut},
                          {"project", orNull(network.project)},
                          {"rules", rules}});
    SP_TRY(printLine(network.text()));
    return network.rules.empty() ? Result<void>() : table.print();
}

Result<int> showOrChangeNetwork(const CommandContext &context, const NetworkArguments &arguments)
{
    const bool needsPlace = arguments.action == "allow" || arguments.action == "deny";
    if (needsPlace == arguments.place.empty() || (arguments.forProject && !needsPlace)) {
        printNote(needsPlace ? "Name the place to " + arguments.action + ", such as pypi.org."
                             : "A place and --project go only with allow or deny.");
        return wrongUsage;
    }
    const bool setsCut = !arguments.action.empty() && !needsPlace;
    const std::shared_ptr<SessionHandle> session =
        SP_TRY(context.sessionFor(setsCut ? Ability::CutNetwork : Ability::Network, arguments.address));
    if (setsCut) {
        const bool isCut = arguments.action == "cut";
        const std::string measured = SP_TRY(session->setNetworkCut(isCut, context.call));
        if (!session->info().abilities.has(Ability::Network)) {
            SP_TRY(arguments.json ? printJson({{"cut", isCut}, {"measured", measured}})
                                  : printLine((isCut ? "Cut. " : "Restored. ") + measured));
            return succeeded;
        }
        printNote(measured);
    }
    if (needsPlace)
        SP_TRY(session->changeNetwork({networkActions.at(arguments.action), arguments.place, arguments.forProject},
                                      context.call));
    SP_TRY(printNetwork(SP_TRY(session->networkRules(context.call)), arguments.json));
    return succeeded;
}

} // namespace

void addNetworkCommand(Subcommands &commands)
{
    const auto network =
        commands.add("network", "Show or change what a sandbox may connect to, at once", showOrChangeNetwork);
    addAddress(network.parser, network.arguments.address);
    network.parser.add_option("ACTION", network.arguments.action, "allow or deny a place; cut or restore the network")
        ->transform(CLI::IsMember(networkActions, CLI::ignore_case));
    network.parser.add_option("PLACE", network.arguments.place, "Such as pypi.org, *.github.com or 127.0.0.1:11434");
    network.parser.add_flag("--project", network.arguments.forProject,
                            "Change the list that the project's sandboxes share");
    network.parser.add_flag("--json", network.arguments.json, "Print one JSON object");
}

} // namespace sandpiper::cli
