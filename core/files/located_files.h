#pragma once

#include "core/files/mount_table.h"
#include "core/model/files.h"

namespace sandpiper {

/// Returns the metadata of `name` in `folder`, or of `folder` itself if the name is empty. It follows no link, and
/// leaves any error in errno.
[[nodiscard]] std::optional<FileEntry> describeAt(const Descriptor &folder, const std::string &name);

/// Works like describeAt(), but describes what is mounted there, if anything is.
[[nodiscard]] std::optional<FileEntry> describeThrough(const MountTable &mounts, const ReachedFile &folder,
                                                       const std::string &name);

/// Reads files that have been located with O_PATH. Only a regular file is ever opened, because merely opening a device
/// can have an effect. Safe to use from several threads.
class LocatedReader
{
public:
    LocatedReader();

    /// `file` names it in errors.
    [[nodiscard]] Result<void> send(const Descriptor &located, const std::string &file, std::uint64_t offset,
                                    std::uint64_t limit, const ByteSink &sink, const Call &call) const;

private:
    Descriptor m_descriptors; ///< Looking up /proc/self/fd for each file would take a fifth of a search's time.
};

} // namespace sandpiper
