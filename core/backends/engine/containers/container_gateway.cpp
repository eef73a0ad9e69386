#include "core/backends/engine/containers/container_gateway.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/gateway/door.h"
#include "core/gateway/gateway.h"

namespace sandpiper::engine {
namespace {

Result<void> addProvision(Json &request, const Provision &provision, const std::string &folder)
{
    SP_TRY(provision.moveTo(folder));
    std::vector<ProfileMount> mounts = provision.mountsFrom(folder);
    mounts.push_back({folder + "/home", std::string(Provision::home), true});
    if (fileExists(folder + "/workspace"))
        mounts.push_back({folder + "/workspace", std::string(Provision::workDir), true});
    for (const ProfileMount &mount : mounts)
        request["HostConfig"]["Mounts"].push_back(
            {{"Type", "bind"}, {"Source", mount.source}, {"Target", mount.target}, {"ReadOnly", !mount.isWritable}});
    request["Labels"][projectLabel] = provision.project;
    return {};
}

} // namespace

std::string gatewaysFolderOf(const Engine &engine)
{
    const auto real = [](const std::string &file) { return realPath(file).value_or(file); };
    return real(engine.context.folders.data) + "/gateways/" + fingerprint(real(engine.client.socketFile()));
}

Result<std::optional<std::string>> addGateway(Json &request, const Engine &engine,
                                              const std::optional<Provision> &provision)
{
    if (!JsonView(request)["Labels"].has(allowlistLabel))
        return std::nullopt;
    SP_TRY(makePrivateFolder(engine.context.folders.data));
    std::string folder = path::join(gatewaysFolderOf(engine), randomHex(16));
    SP_TRY(gateway::prepare(folder));
    if (provision)
        SP_TRY(addProvision(request, *provision, gateway::privateFolderOf(folder)));
    request["HostConfig"]["Mounts"].push_back(
        {{"Type", "bind"}, {"Source", folder}, {"Target", door::folder}, {"ReadOnly", true}});
    request["Entrypoint"].insert(request["Entrypoint"].begin(), door::program);
    std::map<std::string, std::string> variables;
    for (const std::string &assignment : JsonView(request)["Env"].texts())
        variables[assignment.substr(0, assignment.find('='))] = assignment.substr(assignment.find('=') + 1);
    request["Env"] = Json::array();
    for (const auto &[name, value] : gateway::withVariables(std::move(variables)))
        request["Env"].push_back(name + "=" + value);
    return folder;
}

std::optional<gateway::Settings> gatewayOf(const Container &container, const Engine &engine)
{
    const NetworkAccess access = container.gatewayAccess();
    if (access.kind == NetworkAccess::None)
        return std::nullopt;
    const std::string folder = container.mountOf(door::folder).source;
    if (path::parent(path::resolve("/", folder)) != gatewaysFolderOf(engine))
        return std::nullopt;
    const Mount workspace = container.mountOf(JsonView(container.description())["Config"]["WorkingDir"].text());
    const std::string project = path::isWithin(workspace.source, gateway::privateFolderOf(folder))
                                    ? container.label(projectLabel)
                                    : workspace.source;
    return gateway::Settings{folder, engine.context.folders.data, access, workspace.kind == "bind" ? project : ""};
}

NetworkRules networkRulesOf(const Container &container, const std::optional<gateway::Settings> &gateway)
{
    return gateway ? gateway::rulesInForce(*gateway) : NetworkRules::of(container.gatewayAccess());
}

Result<void> launchGatewayOf(const Container &container, const Engine &engine)
{
    const std::optional<gateway::Settings> settings = gatewayOf(container, engine);
    if (!settings)
        return {};
    const SessionInfo session{.host = engine.hostName, .id = container.id(), .name = container.name()};
    return gateway::launch(*settings, session, engine.context.environment);
}

void removeGatewayOf(const Container &container, const Engine &engine)
{
    if (const std::optional<gateway::Settings> settings = gatewayOf(container, engine))
        ignoreFailure(gateway::remove(settings->folder));
}

} // namespace sandpiper::engine
