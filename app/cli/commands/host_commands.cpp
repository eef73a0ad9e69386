#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::cli {
namespace {

struct HostArguments
{
    HostConfig config;
    std::string tlsFolder;
    std::string authorityFile;
    std::string sshConfigFile;
    std::string kubeconfigFile;
    std::string onOrOff;
    bool readsToken = false;
    bool yes = false;
    bool json = false;
};

Result<int> addHost(const CommandContext &context, const HostArguments &arguments)
{
    HostConfig config = arguments.config;
    config.url = trimmed(config.url);
    if (!arguments.tlsFolder.empty())
        config.options["tls_folder"] = SP_TRY(realPath(arguments.tlsFolder));
    if (!arguments.authorityFile.empty())
        config.options["ca_file"] = SP_TRY(realPath(arguments.authorityFile));
    if (!arguments.sshConfigFile.empty())
        config.options["ssh_config"] = SP_TRY(realPath(arguments.sshConfigFile));
    if (!arguments.kubeconfigFile.empty())
        config.options["kubeconfig"] = SP_TRY(realPath(arguments.kubeconfigFile));
    std::erase_if(config.options, [](const auto &option) { return option.second.empty(); });
    const auto save = [&](const std::optional<NewToken> &token) {
        return context.fleet.saveHost(config, {}, context.call, token);
    };
    SP_TRY(arguments.readsToken ? saveTypedToken(context, arguments.yes, save) : save(std::nullopt));
    if (const std::string caution = context.fleet.caution(config); !caution.empty())
        printNote("Warning: " + caution);
    return succeeded;
}

Result<int> listHosts(const CommandContext &context, const HostArguments &arguments)
{
    Json array = Json::array();
    Table table({"NAME", "URL", "ACCESS", "FROM"});
    for (const auto &[entry, handle] : context.fleet.members()) {
        const std::string source = entry.saved ? "saved" : entry.source;
        const bool readOnly = !handle->checkWritable();
        array.push_back({{"name", entry.config.name},
                         {"url", entry.config.url},
                         {"read_only", readOnly},
                         {"source", source},
                         {"checkpoints", entry.config.autoCheckpoints},
                         {"colour", entry.config.colour.empty() ? Json() : Json(entry.config.colour)}});
        table.add({entry.config.name, entry.config.url, readOnly ? "read-only" : "full", source});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return succeeded;
}

Result<int> removeHost(const CommandContext &context, const HostArguments &arguments)
{
    SP_TRY(context.fleet.removeHost(arguments.config.name, context.call));
    return succeeded;
}

Result<int> setCheckpoints(const CommandContext &context, const HostArguments &arguments)
{
    const std::shared_ptr<HostHandle> host = SP_TRY(context.fleet.host(arguments.config.name));
    const std::vector<FleetMember> members = context.fleet.members();
    HostConfig config = std::ranges::find(members, host, &FleetMember::handle)->entry.config;
    config.autoCheckpoints = arguments.onOrOff == "on";
    SP_TRY(context.fleet.saveHost(config, config.name, context.call));
    return succeeded;
}

Result<int> testHost(const CommandContext &context, const HostArguments &arguments)
{
    const std::shared_ptr<HostHandle> host = SP_TRY(context.fleet.host(arguments.config.name));
    const auto print = [](const ConnectionStep &step) {
        const char *verdict = step.finding ? "ok" : step.isOptional ? "missing" : "failed";
        // The error that ends the test is printed as any other is.
        const std::string words =
            step.finding.value_or(step.finding || !step.isOptional ? "" : step.finding.error().text());
        ignoreFailure(printLine(trimmed(fmt::format("{:8} {:9} {}", verdict, step.name, printable(words)))));
    };
    SP_TRY(host->trace(print, context.call));
    const std::string description = SP_TRY(host->probe(context.call));
    SP_TRY(printLine(description));
    if (!host->note().empty())
        printNote(host->note());
    if (!host->caution().empty())
        printNote("Warning: " + host->caution());
    return succeeded;
}

} // namespace

void addHostCommands(Subcommands &commands)
{
    Subcommands host = commands.group("host", "Save, list, test and remove hosts");

    const auto add = host.add("add", "Save a host, without connecting to it", addHost);
    add.parser.add_option("NAME", add.arguments.config.name, "A name for the host")->required();
    add.parser
        .add_option("URL", add.arguments.config.url,
                    "unix:///path, tcp://host:port, https://host, ssh://host, k8s://context/namespace, "
                    "daytona+https://host/api or file:///folder")
        ->required();
    add.parser.add_option("--tls-folder", add.arguments.tlsFolder,
                          "For an engine: the folder with ca.pem, cert.pem and key.pem");
    std::map<std::string, std::string> &options = add.arguments.config.options;
    add.parser.add_option("--tls-check", options["tls_check"],
                          "For an engine: “off” accepts any certificate, which is unsafe");
    add.parser.add_option("--token-env", options[token_option::variable],
                          "For sandboxd and Daytona: the variable that holds its token");
    add.parser.add_option("--token-command", options[token_option::command],
                          "Or a shell command that prints the token");
    add.parser.add_flag("--token-stdin", add.arguments.readsToken,
                        "Or read the token now, and keep it in the keychain");
    add.parser.add_flag("-y,--yes", add.arguments.yes,
                        "If there is no keychain, save the token in a file that only you can read");
    add.parser.add_option("--session", options["session"],
                          "For sandboxd: the session that the token belongs to, if it is a session token");
    add.parser.add_option("--ca-file", add.arguments.authorityFile,
                          "For sandboxd: the certificate of a private certificate authority");
    add.parser.add_option("--via", options[viaOption], "For sandboxd: an ssh:// host to connect through");
    add.parser.add_option("--ssh-config", add.arguments.sshConfigFile,
                          "For SSH: a file to use instead of ~/.ssh/config");
    add.parser.add_option("--engine-socket", options["engine_socket"],
                          "For SSH: the Docker or Podman socket on that machine");
    add.parser.add_option("--kubeconfig", add.arguments.kubeconfigFile,
                          "For Kubernetes: a kubeconfig to use instead of the default");
    add.parser.add_option("--selector", options["selector"],
                          "For Kubernetes: also count pods with these labels as agent sandboxes");
    add.parser.add_option("--claim-size", options["claim_size"],
                          "For Kubernetes: keep new workspaces on volume claims of this size");
    add.parser.add_option("--storage-class", options["storage_class"],
                          "For Kubernetes: the storage class of the volume claims");
    add.parser.add_option("--exec-protocol", options["exec_protocol"],
                          "For Kubernetes: set to v4 if a proxy needs the older exec protocol");
    add.parser.add_option("--organization", options["organization"],
                          "For Daytona with a personal token: the organisation's id");
    add.parser.add_option("--region", options["region"], "For Daytona: the region for new sandboxes");
    add.parser.add_option("--work-dir", options["work_dir"],
                          "For Daytona: the work directory of sandboxes that others create");
    add.parser
        .add_option("--colour", add.arguments.config.colour,
                    "A colour that marks the host in the window, such as red for production")
        ->transform(CLI::IsMember(hostColours, CLI::ignore_case));
    add.parser.add_flag("--read-only", add.arguments.config.readOnly, "Refuse every change on this host");
    add.parser.add_flag("--checkpoints", add.arguments.config.autoCheckpoints,
                        "Take a checkpoint of each session when it is first seen");

    const auto checkpoints =
        host.add("checkpoints", "Turn automatic checkpoints of new sessions on or off", setCheckpoints);
    checkpoints.parser.add_option("NAME", checkpoints.arguments.config.name, "The host")->required();
    checkpoints.parser.add_option("SETTING", checkpoints.arguments.onOrOff)
        ->required()
        ->transform(CLI::IsMember({"on", "off"}, CLI::ignore_case));

    const auto list = host.add("ls", "List the hosts", listHosts);
    list.parser.add_flag("--json", list.arguments.json, "Print one JSON array");

    for (const auto &named :
         {host.add("rm", "Remove a saved host; its sessions are not affected", removeHost),
          host.add("test", "Test the connection to a host step by step, and show what kind of host it is", testHost)})
        named.parser.add_option("NAME", named.arguments.config.name, "The host")->required();
}

} // namespace sandpiper::cli
