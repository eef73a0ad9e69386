#pragma once

#include "core/base/system/disk.h"
#include "core/files/mount_table.h"
#include "core/model/files.h"

namespace sandpiper {

/// A folder on this computer that someone else writes to. Paths are walked one name at a time on descriptors, so no
/// link leads out of it, not even one that is swapped in meanwhile.
class RootedFiles final : public Files
{
public:
    enum class Links { Follow, Refuse }; ///< Refused as Unsupported.

    /// `root` is the folder's real path, and `mountPoint` the path at which its session sees it.
    RootedFiles(std::string root, std::string mountPoint, Links links = Links::Follow, MountTable mounts = {});

    Result<Listing> list(const std::string &folder, const Call &call) override;
    Result<FileEntry> stat(const std::string &file, const Call &call) override;
    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override;
    Result<void> readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit, const ByteSink &sink,
                          const Call &call) override;
    Result<void> write(const std::string &file, const Content &content, const Call &call) override;
    Result<void> edit(const FileEdit &change, const Call &call) override;
    Result<std::vector<std::string>> followLinks(std::vector<std::string> files, const Call &call) override;
    Result<void> walk(const std::string &root, const TreeVisitor &visitor, const Call &call) override;
    Result<BatchFailures> apply(const std::string &root, FileBatch batch, const Call &call) override;

    /// Works like stat(), but describes a link itself.
    [[nodiscard]] Result<FileEntry> describe(const std::string &file) const;

    /// Returns whether this is a folder that we are permitted to list and enter.
    [[nodiscard]] bool canList(const std::string &folder) const;

private:
    /// Where a path ends up, after every link.
    struct Place
    {
        ReachedFile folder;
        std::string name;
        ReachedFile file; ///< Not open if nothing has that name.
        FileEntry entry;
    };

    [[nodiscard]] Result<Place> locate(const std::string &file) const;
    [[nodiscard]] Result<Place> locateExisting(const std::string &file) const;
    [[nodiscard]] Result<Place> locateFolder(const std::string &folder) const;

    std::string m_root;
    std::string m_mountPoint;
    Links m_links;
    MountTable m_mounts;
    AtomicFile::Flush m_flush = AtomicFile::Flush::Yes;
};

} // namespace sandpiper
