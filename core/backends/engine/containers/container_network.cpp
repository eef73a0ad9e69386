#include "core/backends/engine/containers/container_network.h"

#include "core/backends/common/network_routes.h"
#include "core/backends/engine/containers/container.h"
#include "core/backends/engine/containers/container_gateway.h"
#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gateway/gateway.h"

namespace sandpiper::engine {
namespace {

constexpr int cutNetworksVersion = 1;

/// An engine forgets how a container was connected, so that is kept in this file until the network is restored.
std::string cutNetworksFile(const Engine &engine, const Container &container)
{
    return path::join(engine.context.folders.data, "cut-networks/" + fingerprint(container.id()) + ".json");
}

/// Returns the settings with which each of the container's networks could be connected again.
Json attachedNetworksOf(const Container &container)
{
    const Json attached = JsonView(container.description())["NetworkSettings"]["Networks"].copy();
    Json networks = Json::object();
    for (const auto &[name, endpoint] : attached.items()) {
        if (name == "none")
            continue;
        networks[name] = Json::object();
        for (const char *key : {"Aliases", "IPAMConfig", "Links", "DriverOpts"}) {
            if (const Json value = JsonView(endpoint)[key].copy(); !value.empty())
                networks[name][key] = value;
        }
    }
    return networks;
}

Result<void> disconnectNetworks(Engine &engine, const Container &container, const Call &call)
{
    const Json attached = attachedNetworksOf(container);
    if (attached.empty())
        return {};
    const auto remember = [&attached](Json &document) -> Result<void> {
        document["networks"].update(attached);
        return {};
    };
    SP_TRY(editDocument(cutNetworksFile(engine, container), cutNetworksVersion, remember, call));
    for (const auto &[name, endpoint] : attached.items())
        SP_TRY(
            engine.client.post("/networks/" + urlEscaped(name) + "/disconnect", {{"Container", container.id()}}, call));
    return {};
}

Result<void> reconnectNetworks(Engine &engine, const Container &container, const Call &call)
{
    const std::string file = cutNetworksFile(engine, container);
    const Json remembered = SP_TRY(readDocumentIfAny(file, cutNetworksVersion)).value("networks", Json::object());
    const Json attached = attachedNetworksOf(container);
    if (remembered.empty() && !attached.empty())
        return fail(ErrorKind::Conflict, "The network of " + printable(container.name()) + " is not cut.");
    if (remembered.empty())
        return fail(ErrorKind::Conflict,
                    printable(container.name()) + " has no network that was cut from this computer.", {},
                    "If someone else cut it, they can restore it.");
    for (const auto &[name, endpoint] : remembered.items()) {
        if (!attached.contains(name))
            SP_TRY(engine.client.post("/networks/" + urlEscaped(name) + "/connect",
                                      {{"Container", container.id()}, {"EndpointConfig", endpoint}}, call));
    }
    std::ignore = std::remove(file.c_str());
    std::ignore = std::remove((file + ".lock").c_str());
    return {};
}

Result<std::string> routesOfContainer(const Container &container, EngineCommands &commands, const Call &call)
{
    if (const std::optional<int> process = container.processHere())
        return routesOfProcess(*process);

    std::string tables;
    const Command command{.argv = {"sh", "-c", "cat /proc/net/route && { cat /proc/net/ipv6_route || true; }"},
                          .needsWorkDir = false,
                          .timeout = EngineClient::requestTimeout,
                          .output = collectInto(tables, mebibyte),
                          .announce = commands.internalAnnouncer()};
    if (container.state() != SessionState::Running || SP_TRY(commands.run(command, call)).exitCode != 0)
        return fail(ErrorKind::Unsupported, "That needs a shell that can run in the container.");
    return tables;
}

} // namespace

Result<std::string> setContainerNetworkCut(Engine &engine, EngineCommands &commands, const std::string &id, bool isCut,
                                           const Call &call)
{
    const Container container = SP_TRY(Container::inspect(engine.client, id, call));
    const std::string name = printable(container.name());
    const std::string mode = JsonView(container.description())["HostConfig"]["NetworkMode"].text();
    if (mode == "host" || mode.starts_with("container:"))
        return fail(ErrorKind::Unsupported,
                    name + " shares " + (mode == "host" ? "its host's" : "another container's")
                        + " network, which cannot be cut for it alone.",
                    {}, "Pause it or stop it instead.");

    const bool hasProcesses = container.state() == SessionState::Running || container.state() == SessionState::Paused;
    if (const std::optional<gateway::Settings> settings = gatewayOf(container, engine)) {
        const std::string said = SP_TRY(gateway::setCut(*settings, isCut, call));
        return isCut && hasProcesses
                   ? said + " " + SP_TRY(confirmRoutes(routesOfContainer(container, commands, call), true))
                   : said;
    }
    // Its connections go through a socket of that user's, whatever routes it has.
    if (container.gatewayAccess().kind != NetworkAccess::None)
        return fail(ErrorKind::Unsupported, name + " has a gateway that belongs to another user or computer.", {},
                    "Cut it from there, or pause it.");
    if (!isCut && mode == "none" && !fileExists(cutNetworksFile(engine, container)))
        return fail(ErrorKind::Conflict, name + " was made without a network, so there is none to restore.");

    SP_TRY(isCut ? disconnectNetworks(engine, container, call) : reconnectNetworks(engine, container, call));
    if (!hasProcesses)
        return "It is not running, so nothing was measured.";
    return confirmRoutes(routesOfContainer(container, commands, call), isCut);
}

} // namespace sandpiper::engine
