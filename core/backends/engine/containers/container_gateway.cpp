#include "core/backends/engine/containers/container_gateway.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/gateway/door.h"
#include "core/gateway/gateway.h"

namespace sandpiper::engine {

std::string gatewaysFolderOf(const Engine &engine)
{
    const auto real = [](const std::string &file) { return realPath(file).value_or(file); };
    return real(engine.context.folders.data) + "/gateways/" + fingerprint(real(engine.client.socketFile()));
}

Result<std::optional<std::string>> addGateway(Json &request, const Engine &engine)
{
    if (!JsonView(request)["Labels"].has(allowlistLabel))
        return std::nullopt;
    SP_TRY(makePrivateFolder(engine.context.folders.data));
    std::string folder = path::join(gatewaysFolderOf(engine), randomHex(16));
    SP_TRY(gateway::prepare(folder));
    request["HostConfig"]["Mounts"].push_back(
        {{"Type", "bind"}, {"Source", folder}, {"Target", door::folder}, {"ReadOnly", true}});
    request["Entrypoint"].insert(request["Entrypoint"].begin(), door::program);
    for (const auto &[name, value] : gateway::variables())
        request["Env"].push_back(name + "=" + value);
    return folder;
}

std::optional<std::string> gatewayFolderOf(const Container &container, const Engine &engine)
{
    const std::string ours = gatewaysFolderOf(engine);
    for (const Mount &mount : container.mounts()) {
        if (mount.target == door::folder && path::parent(path::resolve("/", mount.source)) == ours)
            return mount.source;
    }
    return std::nullopt;
}

Result<void> launchGatewayOf(const Container &container, const Engine &engine)
{
    const std::optional<std::string> folder = gatewayFolderOf(container, engine);
    if (!folder)
        return {};
    const SessionInfo session{.host = engine.hostName, .id = container.id(), .name = container.name()};
    return gateway::launch(*folder, session, {NetworkAccess::Allowlist, container.allowlist()}, engine.context.folders);
}

void removeGatewayOf(const Container &container, const Engine &engine)
{
    if (const std::optional<std::string> folder = gatewayFolderOf(container, engine))
        ignoreFailure(removeTree(*folder));
}

} // namespace sandpiper::engine
