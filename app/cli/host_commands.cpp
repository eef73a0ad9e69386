#include "app/cli/console.h"
#include "app/cli/output.h"
#include "core/base/disk.h"
#include "core/base/text.h"

#include <CLI/CLI.hpp>

namespace sandpiper::cli {
namespace {

struct HostArguments
{
    HostConfig config;
    std::string tlsFolder;
    bool json = false;
};

Result<int> addHost(const Console &console, const HostArguments &arguments)
{
    HostConfig config = arguments.config;
    config.url = trimmed(config.url);
    if (!arguments.tlsFolder.empty())
        config.options["tls_folder"] = SP_TRY(realPath(arguments.tlsFolder));
    SP_TRY(console.fleet.saveHost(config, {}, console.call));
    return succeeded;
}

Result<int> listHosts(const Console &console, const HostArguments &arguments)
{
    Json array = Json::array();
    Table table({"NAME", "URL", "ACCESS", "FROM"});
    for (const auto &[entry, handle] : console.fleet.members()) {
        const std::string source = entry.saved ? "saved" : entry.source;
        const bool readOnly = !handle->checkWritable();
        array.push_back(
            {{"name", entry.config.name}, {"url", entry.config.url}, {"read_only", readOnly}, {"source", source}});
        table.add({entry.config.name, entry.config.url, readOnly ? "read-only" : "full", source});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return succeeded;
}

Result<int> removeHost(const Console &console, const HostArguments &arguments)
{
    SP_TRY(console.fleet.removeHost(arguments.config.name, console.call));
    return succeeded;
}

Result<int> testHost(const Console &console, const HostArguments &arguments)
{
    const std::shared_ptr<HostHandle> host = SP_TRY(console.fleet.host(arguments.config.name));
    const std::string description = SP_TRY(host->probe(console.call));
    SP_TRY(printLine(description));
    return succeeded;
}

} // namespace

void addHostCommands(Subcommands &commands)
{
    Subcommands host = commands.group("host", "Save, list, test and remove hosts");

    const auto add = host.add("add", "Save a host, without connecting to it", addHost);
    add.parser.add_option("NAME", add.arguments.config.name, "What to call it")->required();
    add.parser.add_option("URL", add.arguments.config.url, "unix:///path, tcp://host:port or file:///folder")
        ->required();
    add.parser.add_option("--tls-folder", add.arguments.tlsFolder, "Holds ca.pem, cert.pem and key.pem");
    add.parser.add_flag("--read-only", add.arguments.config.readOnly, "Refuse every change on it");

    const auto list = host.add("ls", "List the hosts", listHosts);
    list.parser.add_flag("--json", list.arguments.json, "Print one JSON array");

    for (const auto &named : {host.add("rm", "Forget a saved host, leaving its sessions alone", removeHost),
                              host.add("test", "Connect to a host and say what it is", testHost)})
        named.parser.add_option("NAME", named.arguments.config.name, "The host")->required();
}

} // namespace sandpiper::cli
