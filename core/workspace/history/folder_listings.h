#pragma once

#include "core/workspace/history/snapshot.h"

#include <map>

namespace sandpiper {

/// Describes the folders of which a scan keeps no copy, such as node_modules, by a line for each file in them.
class FolderListings
{
public:
    /// With `readsContents` each line has a digest too. That costs little where a walk sends every file anyway.
    explicit FolderListings(bool readsContents);

    void begin(const std::string &folder);

    /// Returns whether the path lies below a folder that has been begun.
    [[nodiscard]] bool covers(const std::string &file) const { return !folderAround(file).empty(); }
    [[nodiscard]] Result<void> add(const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &read);

    /// Stores the listings, and attaches them to those folders' items in the snapshot. The snapshot must be sorted.
    [[nodiscard]] Result<void> store(Snapshot &snapshot, ObjectStore &objects);

private:
    [[nodiscard]] std::string_view folderAround(std::string_view file) const;

    bool m_readsContents;
    size_t m_count = 0;
    std::map<std::string, std::vector<std::string>, std::less<>> m_lines;
};

} // namespace sandpiper
