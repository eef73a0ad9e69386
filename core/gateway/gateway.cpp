#include "core/gateway/gateway.h"

#include "core/base/path.h"
#include "core/base/system/child_process.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/gateway/door.h"
#include "core/transport/sockets.h"

#include <fcntl.h>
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

} // namespace

std::map<std::string, std::string> variables()
{
    const std::string proxy = "http://127.0.0.1:" + std::to_string(door::port);
    const std::string inside = "localhost,127.0.0.1,::1";
    return {{"HTTP_PROXY", proxy},  {"HTTPS_PROXY", proxy}, {"NO_PROXY", inside},       {"http_proxy", proxy},
            {"https_proxy", proxy}, {"no_proxy", inside},   {"NODE_USE_ENV_PROXY", "1"}};
}

Result<void> prepare(const std::string &folder)
{
    // The program is copied, so that the sandbox still starts once Sandpiper has been moved or upgraded.
    const std::string program = path::join(folder, path::name(door::program));
    if (access(program.c_str(), X_OK) == 0)
        return {};
    SP_TRY(makePrivateFolder(folder));
    SP_TRY(savePrivateFile(program, SP_TRY(readFile(SP_TRY(findHelper("sandpiper-door")), 16 * mebibyte))));
    // The sandbox's user may be anyone.
    if (chmod(program.c_str(), 0755) != 0 || chmod(folder.c_str(), 0755) != 0)
        return failSystem("Could not prepare " + printable(folder), errno);
    return {};
}

Result<void> launch(const std::string &folder, const SessionInfo &session, const NetworkAccess &access,
                    const Folders &own)
{
    SP_TRY(prepare(folder));
    const Descriptor opened = SP_TRY(openFolder(folder));
    const std::string socketFile = path::join(opened.procPath(), path::name(door::socketFile));
    unlink(socketFile.c_str());
    const Descriptor socket = SP_TRY(listenAtSocket(socketFile));
    if (chmod(socketFile.c_str(), 0666) != 0)
        return failSystem("Could not prepare " + printable(folder), errno);

    const std::string program = SP_TRY(findHelper("sandpiper-gateway"));
    const std::string journalFolder = SP_TRY(realPath(own.data));
    std::vector<std::string> arguments = {program,    journalFolder, session.host,
                                          session.id, session.name,  std::string(access.kindName())};
    arguments.insert(arguments.end(), access.allowlist.begin(), access.allowlist.end());
    const Descriptor lock = openForLocking(folder);
    flock(lock.get(), LOCK_SH);
    return runInOwnSession(arguments, {-1, -1, -1, socket.get(), lock.get()});
}

Fact stateOf(const std::string &folder)
{
    const bool isRunning = flock(openForLocking(folder).get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    return {"Gateway", isRunning ? "Running" : "Not running: stop and start the sandbox"};
}

} // namespace sandpiper::gateway
