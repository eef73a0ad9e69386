#include "app/cli/output.h"
#include "app/cli/ruleset_choice.h"
#include "app/cli/tls_options.h"
#include "core/agent/mcp_server.h"
#include "core/base/log.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/gate/permission_manager.h"
#include "core/service/serve.h"

#include <CLI/CLI.hpp>

#include <unistd.h>

namespace sandpiper::cli {
namespace {

struct AgentArguments
{
    std::string address;
    RulesetChoice ruleset;
    std::string askTimeout;
    std::vector<std::string> mounts;
    std::string host;
    std::string stateFolder;
    bool printsUnit = false;
    service::TlsChoice tls;
};

constexpr std::string_view serveUnit =
#include "serve_unit.inc"
    ;

Result<int> serveMcp(const CommandContext &context, const AgentArguments &arguments)
{
    const bool isIsolated = arguments.ruleset.isMade() || SP_TRY(context.session(arguments.address))->info().isolated;
    const StoredRuleset rules = SP_TRY(arguments.ruleset.stored(context, isIsolated));
    if (!arguments.ruleset.isMade() && rules.preset() == "default")
        printNote("Using your saved ruleset “default”. For Sandpiper's usual rules, add --preset coding.");
    Guard guard(rules, PermissionManager(context.fleet).approvalBox(), SP_TRY(parseDuration(arguments.askTimeout)));
    AgentPlace place =
        SP_TRY(AgentPlace::find(context.fleet, arguments.address, arguments.mounts, rules.file(), context.call));
    if (!place.session().isolated && place.session().abilities.has(Ability::Commands))
        printNote("Warning: " + place.session().address()
                  + " is not a sandbox, so only the rules protect that machine from the agent.");
    if (isatty(STDIN_FILENO))
        printNote("This is an MCP server on standard input and output, meant to be started by an MCP client. Press "
                  "Ctrl+C to stop it.");
    SP_TRY(serveTools(std::move(place), guard, STDIN_FILENO, STDOUT_FILENO, context.call));
    return succeeded;
}

/// Chooses the engine as sandboxd does: DOCKER_HOST, or else the engine that is found on this computer.
Result<std::shared_ptr<HostHandle>> usualEngine(const Fleet &fleet, const Environment &environment)
{
    const std::string named(trimmed(environment.get("DOCKER_HOST")));
    for (const auto &[entry, handle] : fleet.members()) {
        const bool isFoundEngine = !entry.source.empty() && handle->choices().image;
        if (named.empty() ? isFoundEngine : entry.config.url == named)
            return handle;
    }
    if (!named.empty())
        return fleet.unsavedHost({"docker", named});
    return fail(ErrorKind::NotFound, "No container engine was found.", {},
                "Set DOCKER_HOST, name a host with --on, or use built-in sandboxes with --on local.");
}

Result<int> serveSandboxes(const CommandContext &context, const AgentArguments &arguments)
{
    if (arguments.printsUnit)
        return printUnit(serveUnit).map([] { return succeeded; });
    service::ServeRequest request{Environment::ofThisProcess()};
    request.host = SP_TRY(arguments.host.empty() ? usualEngine(context.fleet, request.environment)
                                                 : context.fleet.host(arguments.host));
    request.stateFolder = arguments.stateFolder;
    request.tls = arguments.tls;
    if (arguments.ruleset.isMade())
        request.rules = SP_TRY(arguments.ruleset.stored(context));
    request.approvalTimeout = SP_TRY(parseDuration(arguments.askTimeout));
    request.note = [](const std::string &note) {
        log::info(note);
        // With --verbose, the log is printed too.
        if (!log::isVerbose())
            printNote(note);
    };
    SP_TRY(service::serve(context.fleet, request, context.call));
    return succeeded;
}

} // namespace

void addAgentCommands(Subcommands &commands)
{
    const auto mcp =
        commands.add("mcp", "Give an agent tools for a session, by MCP on standard input and output", serveMcp);
    addAddress(mcp.parser, mcp.arguments.address);
    mcp.parser
        .add_option("--mount", mcp.arguments.mounts,
                    "PREFIX=HOST/SESSION: use that session's workspace for paths under PREFIX")
        ->allow_extra_args(false);

    const auto serve = commands.add("serve", "Run a sandboxd-compatible service, configured by the SANDBOXD_ variables",
                                    serveSandboxes);
    serve.parser.add_option("--on", serve.arguments.host, "The host for its sandboxes: an engine, a cluster or local");
    serve.parser.add_option("--state", serve.arguments.stateFolder,
                            "The folder where the service stores its sessions and policy");
    addTlsOptions(serve.parser, serve.arguments.tls);
    serve.parser.add_flag("--print-unit", serve.arguments.printsUnit,
                          "Print a systemd user unit that runs the service");
    for (const auto &command : {mcp, serve}) {
        command.arguments.ruleset.addTo(command.parser, false);
        addAskTimeout(command.parser, command.arguments.askTimeout);
    }
}

} // namespace sandpiper::cli
