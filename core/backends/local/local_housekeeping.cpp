#include "core/backends/local/local_housekeeping.h"

#include "core/backends/common/abandoned_folders.h"
#include "core/backends/local/sandbox_folder.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"

#include <sys/sysinfo.h>

namespace sandpiper::local {
namespace {

/// Nobody records the end of a sandbox that was killed, or that the computer took down with it.
Timestamp stoppedSinceAtLeast(const SandboxFolder &folder)
{
    struct sysinfo system{};
    const std::optional<Timestamp> started = folder.load().value_or(SandboxRecord()).startedAt;
    if (!started || sysinfo(&system) != 0)
        return now();
    const Timestamp booted = now() - std::chrono::seconds(system.uptime);
    return *started < booted ? booted : now();
}

} // namespace

LocalHousekeeping::LocalHousekeeping(Host &host, std::string root)
    : m_host(host)
    , m_root(std::move(root))
{}

Result<std::vector<Leftover>> LocalHousekeeping::leftovers(const CleaningRules &rules, const Call &call)
{
    std::vector<Leftover> found = abandonedFolders(
        m_root, [](const std::string &name) { return name.starts_with(trialPrefix); },
        "Left by a check of this host that did not finish", rules);
    for (SessionInfo &session : SP_TRY(m_host.list(call))) {
        const SandboxFolder folder(path::join(m_root, session.name));
        if (!session.stateSince)
            session.stateSince = stoppedSinceAtLeast(folder);
        std::optional<Leftover> leftover = asLeftover(session, rules);
        if (leftover && rules.measuresDisk)
            leftover->bytes = diskUsedBy(folder.location());
        if (leftover)
            found.push_back(*leftover);
    }
    return found;
}

Result<void> LocalHousekeeping::discard(const Leftover &leftover, const Call &call)
{
    const Result<SandboxRecord> record = SandboxFolder(leftover.id).load();
    if (!record)
        return removeTree(leftover.id);
    return m_host.open({.id = record->id, .name = leftover.name})->lifecycle()->change(Ability::Remove, call);
}

} // namespace sandpiper::local
