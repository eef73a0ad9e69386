#pragma once

#include "core/base/system/descriptor.h"
#include "core/model/sessions/session.h"

#include <sys/types.h>

namespace sandpiper {

/// A file or folder that has been reached through a MountTable. The descriptor is only good for reading metadata.
struct ReachedFile
{
    Descriptor descriptor;
    bool isReadOnly = false;
    bool isMountPoint = false;
};

/// Shows this computer's files as a sandbox sees them through its bind mounts. Like the kernel it knows a mount point
/// by its inode, so no link or other spelling of its name gets under it.
class MountTable
{
public:
    MountTable() = default;

    /// Each target is the path on this computer of what is covered.
    explicit MountTable(const std::vector<Mount> &mounts);

    /// Opens an entry of the folder without following links. On failure the descriptor is not open, and errno says why.
    [[nodiscard]] ReachedFile open(const ReachedFile &folder, const std::string &name) const;

    [[nodiscard]] bool isEmpty() const { return m_mounts.empty(); }

private:
    std::map<std::pair<dev_t, ino_t>, Mount> m_mounts;
};

} // namespace sandpiper
