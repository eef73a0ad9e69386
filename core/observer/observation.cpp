#include "core/observer/observation.h"

#include "core/base/path.h"
#include "core/base/system/child_process.h"
#include "core/base/system/disk.h"
#include "core/base/system/program_file.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/observer/process_facts.h"
#include "core/observer/protocol.h"
#include "core/transport/sockets.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper::observer {

namespace {

// These are beside the mounted folder, because a sandbox could hold the lock of any file that it can read.
constexpr const char *flushSocket = "flush";

constexpr const char *launchLock = "launch";

Result<Descriptor> lockForUse(const std::string &folder)
{
    Descriptor lock(open(path::join(folder, useLock).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
    if (!lock || TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_SH)) != 0)
        return failSystem("Could not use " + printable(folder), errno);
    return lock;
}

Result<void> launchObserver(const SessionInfo &session, const Folders &folders, const AgentSigns &signs)
{
    const std::string mounted = mountedObserverFolder(session.observerFolder);
    // The program is copied for each observer, so that the two always come from the same Sandpiper.
    const std::string program = SP_TRY(readFile(SP_TRY(findHelper("sandpiper-enter")), 16 * mebibyte));
    SP_TRY(saveProgram(path::join(mounted, path::name(programInside)), program));
    const Descriptor jobs = SP_TRY(listenInFolder(mounted, path::name(socketInside), SocketKind::Datagrams));
    if (chmod(path::join(mounted, path::name(socketInside)).c_str(), 0666) != 0)
        return failSystem("Could not prepare " + printable(mounted), errno);
    const Descriptor flushes = SP_TRY(listenInFolder(session.observerFolder, flushSocket));

    const std::string folder = SP_TRY(realPath(session.observerFolder));
    const std::string dataFolder = SP_TRY(realPath(folders.data));
    const std::string helper = SP_TRY(findHelper("sandpiper-observer"));
    std::vector<std::string> arguments = {
        helper,       folder,     dataFolder,   realPath(folders.settings).value_or(folders.settings),
        session.host, session.id, session.name, joined({signs.programs.begin(), signs.programs.end()}, "/")};
    arguments.insert(arguments.end(), signs.ownScripts.begin(), signs.ownScripts.end());
    return runInOwnSession(arguments, {-1, -1, -1, jobs.get(), flushes.get()});
}

} // namespace

Observation::Observation(std::string token, Descriptor use)
    : m_token(std::move(token))
    , m_use(std::move(use))
{}

Result<Observation> Observation::begin(const SessionInfo &session, const Folders &folders, std::string flags,
                                       const std::function<AgentSigns()> &signs, const Call &call)
{
    Descriptor use = SP_TRY(lockForUse(session.observerFolder));
    const Descriptor launching = SP_TRY(lockFile(path::join(session.observerFolder, launchLock), call.within(10s)));
    if (!connectInFolder(session.observerFolder, flushSocket))
        SP_TRY(launchObserver(session, folders, signs()));
    if (!kernelKeepsWaitStatus())
        flags += flag::trapsFailures;
    return Observation(flags + randomHex(24), std::move(use));
}

std::vector<std::string> Observation::prefix() const
{
    return {programInside, m_token};
}

void flush(const SessionInfo &session)
{
    if (session.observerFolder.empty())
        return;
    if (const Result<Descriptor> observer = connectInFolder(session.observerFolder, flushSocket))
        ignoreFailure(waitUntilReady(observer->get(), POLLIN, Call().within(2s)));
}

} // namespace sandpiper::observer
