#include "core/gateway/gateway.h"

#include "core/base/path.h"
#include "core/base/system/child_process.h"
#include "core/base/system/disk.h"
#include "core/base/system/program_file.h"
#include "core/base/text.h"
#include "core/gateway/control.h"
#include "core/gateway/door.h"
#include "core/gateway/upstream_proxies.h"
#include "core/transport/sockets.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper::gateway {
namespace {

/// A gateway holds a lock on its folder for as long as it runs.
Descriptor openForLocking(const std::string &folder)
{
    return Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

bool isRunning(const std::string &folder)
{
    return flock(openForLocking(folder).get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

Result<Descriptor> listenForDoor(const std::string &folder)
{
    const std::string name = path::name(door::socketFile);
    Descriptor socket = SP_TRY(listenInFolder(folder, name));
    if (chmod(path::join(folder, name).c_str(), 0666) != 0)
        return failSystem("Could not prepare " + printable(folder), errno);
    return socket;
}

} // namespace

std::map<std::string, std::string> withVariables(std::map<std::string, std::string> own)
{
    const std::string proxy = fmt::format("http://127.0.0.1:{}", door::port);
    for (const char *name : {"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"})
        own[name] = proxy;
    own["NO_PROXY"] = own["no_proxy"] = "localhost,127.0.0.1,::1";
    own["NODE_USE_ENV_PROXY"] = "1";

    // These are for programs that ignore the usual variables. A profile's own values win, since they may do more.
    const std::string java = fmt::format("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort={0} -Dhttps.proxyHost=127.0.0.1 "
                                         "-Dhttps.proxyPort={0} -Daether.connector.http.useSystemProperties=true",
                                         door::port);
    own.insert({{"GIT_SSH_COMMAND", fmt::format("ssh -o 'ProxyCommand={} --connect %h %p'", door::program)},
                {"JDK_JAVA_OPTIONS", java},
                {"YARN_HTTP_PROXY", proxy},
                {"YARN_HTTPS_PROXY", proxy}});
    return own;
}

Result<void> prepare(const std::string &folder)
{
    // The program is copied, so that the sandbox still starts once Sandpiper has been moved. It must be the gateway's
    // own counterpart, so an upgrade replaces it.
    constexpr size_t maxProgramSize = 16 * mebibyte;
    const std::string program = path::join(folder, path::name(door::program));
    const std::string current = SP_TRY(readFile(SP_TRY(findHelper("sandpiper-door")), maxProgramSize));
    if (access(program.c_str(), X_OK) == 0 && readFile(program, maxProgramSize) == current)
        return {};
    SP_TRY(makePrivateFolder(folder));
    SP_TRY(saveProgram(program, current));
    // The sandbox's user may be anyone.
    if (chmod(folder.c_str(), 0755) != 0)
        return failSystem("Could not prepare " + printable(folder), errno);
    return {};
}

Result<void> launch(const Settings &settings, const SessionInfo &session, const Environment &environment)
{
    SP_TRY(prepare(settings.folder));
    const Descriptor socket = SP_TRY(listenForDoor(settings.folder));
    const Descriptor control = SP_TRY(listenForChanges(settings));

    const std::string program = SP_TRY(findHelper("sandpiper-gateway"));
    const std::string folder = SP_TRY(realPath(settings.folder));
    const std::string dataFolder = SP_TRY(realPath(settings.dataFolder));
    std::vector<std::string> arguments = {
        program,      folder,     dataFolder,   settings.project,
        session.host, session.id, session.name, std::string(settings.access.kindName())};
    arguments.insert(arguments.end(), settings.access.allowlist.begin(), settings.access.allowlist.end());
    const Descriptor lock = openForLocking(folder);
    flock(lock.get(), LOCK_SH);
    // A proxy's address may hold a password, which anyone could read among the arguments.
    return runInOwnSession(arguments, {-1, -1, -1, socket.get(), control.get(), lock.get()},
                           UpstreamProxies::variablesIn(environment));
}

Result<void> changeRules(const Settings &settings, const NetworkChange &change, const Call &call)
{
    const Result<Descriptor> control = connectToGateway(privateFolderOf(settings.folder));
    if (!control && isRunning(settings.folder))
        return fail(ErrorKind::Conflict, "Nothing was changed, because its running gateway cannot take new rules.",
                    control.error().message, "Stop and start the sandbox, and try again.");
    SP_TRY(NetworkStore(settings).save(change, call));
    const std::string allowed = change.kind == NetworkChange::Allow ? SP_TRY(parsePlace(change.place)) : "";
    const Result<std::string> problem = control ? announceChange(*control, allowed, call) : std::string();
    const Result<void> shared = change.forProject ? announceToProject(settings, call) : Result<void>();
    if (!problem || !shared)
        return fail(ErrorKind::Failed, "The change was saved, but a gateway did not confirm it.",
                    (problem ? shared.error() : problem.error()).message, "Stop and start the sandbox.");
    return problem->empty() ? Result<void>() : fail(ErrorKind::Failed, "The change was saved. " + *problem);
}

NetworkRules rulesInForce(const Settings &settings)
{
    return NetworkStore(settings).load().value_or(NetworkRules{.kind = settings.access.kind, .isCut = true});
}

Fact stateOf(const std::string &folder)
{
    return {"Gateway", isRunning(folder) ? "Running" : "Not running: stop and start the sandbox"};
}

Result<void> remove(const std::string &folder)
{
    SP_TRY(removeTree(privateFolderOf(folder)));
    return removeTree(folder);
}

Result<std::string> setCut(const Settings &settings, bool isCut, const Call &call)
{
    SP_TRY(changeRules(settings, {isCut ? NetworkChange::Cut : NetworkChange::Restore}, call));
    if (SP_TRY(NetworkStore(settings).load()).isCut != isCut)
        return fail(ErrorKind::Conflict, "Someone else changed its network at the same time.", {}, "Try again.");
    return isCut ? "Its gateway has closed every connection, and refuses new ones."
                 : "Its gateway follows its rules again.";
}

} // namespace sandpiper::gateway
