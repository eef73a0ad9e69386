#include "core/gateway/control.h"

#include "core/base/formats/json.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/transport/sockets.h"

#include <array>
#include <unistd.h>

namespace sandpiper::gateway {
namespace {

constexpr const char *controlSocket = "control";

/// Returns the folder that holds a link to each gateway's private folder.
std::string linksFolderOf(const Settings &settings)
{
    return projectFolderOf(settings) + "/gateways";
}

} // namespace

Result<Descriptor> listenForChanges(const Settings &settings)
{
    SP_TRY(makePrivateFolder(privateFolderOf(settings.folder)));
    const std::string own = SP_TRY(realPath(privateFolderOf(settings.folder)));
    if (!projectFolderOf(settings).empty()) {
        SP_TRY(makePrivateFolder(linksFolderOf(settings)));
        if (symlink(own.c_str(), path::join(linksFolderOf(settings), fingerprint(own)).c_str()) != 0 && errno != EEXIST)
            return failSystem("Could not prepare " + printable(linksFolderOf(settings)), errno);
    }
    return listenInFolder(own, controlSocket);
}

Result<Descriptor> connectToGateway(const std::string &privateFolder)
{
    return connectInFolder(privateFolder, controlSocket);
}

Result<std::string> announceChange(const Descriptor &gateway, const std::string &allowedPlace, const Call &call)
{
    if (!writeAll(gateway.get(), allowedPlace + "\n", {}))
        return std::string();
    SP_TRY(waitUntilReady(gateway.get(), POLLIN, call.within(10s)));
    std::array<char, kibibyte> problem;
    return std::string(problem.data(), readSome(gateway.get(), problem, {}).value_or(0));
}

Result<void> handOverKeys(const std::string &folder, const std::vector<BrokeredKey> &keys, const Call &call)
{
    Json line = Json::array();
    for (const BrokeredKey &key : keys)
        line.push_back(
            {{"name", key.name}, {"url", key.url}, {"secret", key.secret}, {"authority", key.authorityFile}});
    const auto hand = [&](const Descriptor &gateway) { return announceChange(gateway, toJsonText(line), call); };
    if (connectToGateway(privateFolderOf(folder)).and_then(hand) != std::string(keysTaken))
        return fail(ErrorKind::Unreachable, "The sandbox's gateway did not take the keys.", {},
                    "Stop and start the sandbox.");
    return {};
}

std::optional<std::vector<BrokeredKey>> keysIn(std::string_view line)
{
    const Json document = parseJson(line).value_or(Json());
    if (!document.is_array())
        return std::nullopt;
    std::vector<BrokeredKey> keys;
    for (const JsonView key : JsonView(document).items())
        keys.push_back({key["name"].text(), key["url"].text(), key["secret"].text(), key["authority"].text()});
    return keys;
}

Result<void> announceToProject(const Settings &settings, const Call &call)
{
    if (projectFolderOf(settings).empty() || !fileExists(linksFolderOf(settings)))
        return {};
    Result<void> outcome;
    for (const std::string &name : SP_TRY(namesIn(linksFolderOf(settings), SIZE_MAX))) {
        const std::string link = path::join(linksFolderOf(settings), name);
        const Result<std::string> folder = realPath(link);
        if (failedWith(folder, ErrorKind::NotFound))
            unlink(link.c_str());
        const Result<Descriptor> gateway = folder.and_then(connectToGateway);
        if (const auto answer = gateway ? announceChange(*gateway, {}, call) : std::string(); !answer)
            outcome = Failure(answer.error());
    }
    return outcome;
}

} // namespace sandpiper::gateway
