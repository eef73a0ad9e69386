#include "core/backends/engine/containers/container_observer.h"

#include "core/backends/common/observer_folder.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

namespace sandpiper::engine {

std::string observersFolderOf(const Engine &engine)
{
    const auto real = [](const std::string &file) { return realPath(file).value_or(file); };
    return real(engine.context.folders.data) + "/observers/" + fingerprint(real(engine.client.socketFile()));
}

Result<std::string> addObserver(Json &request, const Engine &engine)
{
    SP_TRY(makePrivateFolder(engine.context.folders.data));
    std::string folder = path::join(observersFolderOf(engine), randomHex(16));
    const std::string mounted = SP_TRY(prepareObserverFolder(folder));
    request["HostConfig"]["Mounts"].push_back(
        {{"Type", "bind"}, {"Source", mounted}, {"Target", observerMountPoint}, {"ReadOnly", true}});
    return folder;
}

std::string observerFolderOf(const Container &container, const Engine &engine)
{
    const Mount mount = container.mountOf(observerMountPoint);
    if (mount.target != observerMountPoint)
        return {};
    const std::string folder = path::parent(path::resolve("/", mount.source));
    return path::parent(folder) == observersFolderOf(engine) ? folder : "";
}

} // namespace sandpiper::engine
