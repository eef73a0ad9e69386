#include "core/model/hosts/host_identity.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <algorithm>
#include <filesystem>

namespace sandpiper {

HostIdentity HostIdentity::ofSessions(std::vector<SessionInfo> sessions)
{
    std::ranges::sort(sessions, {}, &SessionInfo::createdAt);
    HostIdentity identity;
    for (const SessionInfo &session : sessions)
        identity.addMark(session.id);
    return identity;
}

void HostIdentity::setId(std::string_view fact)
{
    id = fingerprint(fact);
}

void HostIdentity::addMark(std::string_view fact)
{
    marks.push_back(fingerprint(fact));
}

void HostIdentity::addLocalMark(std::string_view fact)
{
    // Containers share the kernel's boot id, but not its network.
    std::error_code unknown;
    const std::string network = std::filesystem::read_symlink("/proc/self/ns/net", unknown);
    if (const Result<std::string> boot = readFile("/proc/sys/kernel/random/boot_id", 64); boot && !unknown)
        addMark(*boot + network + std::string(fact));
}

HostIdentity::Verdict HostIdentity::compare(const HostIdentity &other) const
{
    if (!id.empty() && !other.id.empty())
        return id == other.id ? Verdict::Same : Verdict::Different;
    return std::ranges::find_first_of(marks, other.marks) == marks.end() ? Verdict::Unknown : Verdict::Same;
}

} // namespace sandpiper
