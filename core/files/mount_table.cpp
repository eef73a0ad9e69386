#include "core/files/mount_table.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace sandpiper {

MountTable::MountTable(const std::vector<Mount> &mounts)
{
    for (const Mount &mount : mounts) {
        if (struct stat facts = {}; lstat(mount.target.c_str(), &facts) == 0)
            m_mounts[{facts.st_dev, facts.st_ino}] = mount;
    }
}

ReachedFile MountTable::open(const ReachedFile &folder, const std::string &name) const
{
    constexpr int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
    Descriptor file(openat(folder.descriptor.get(), name.c_str(), flags));
    struct stat facts = {};
    if (!file || m_mounts.empty() || name == "." || fstat(file.get(), &facts) != 0)
        return {std::move(file), folder.isReadOnly};
    const auto found = m_mounts.find({facts.st_dev, facts.st_ino});
    if (found == m_mounts.end())
        return {std::move(file), folder.isReadOnly};
    const Mount &mount = found->second;
    // What is mounted on itself is open already, and its path might lead elsewhere by now.
    if (mount.source != mount.target)
        file = Descriptor(::open(mount.source.c_str(), flags));
    return {std::move(file), !mount.writable, true};
}

} // namespace sandpiper
