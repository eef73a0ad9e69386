#pragma once

#include "core/workspace/history/content_store.h"
#include "core/workspace/history/snapshot.h"

#include <map>

namespace sandpiper {

/// Describes the folders of which a scan keeps no copy, such as node_modules, by a line for each file in them.
class FolderListings
{
public:
    /// With `readsContents` each line has a digest too. That costs little where a walk sends every file anyway.
    explicit FolderListings(bool readsContents);

    [[nodiscard]] bool reads(const FileEntry &entry) const;

    /// Returns the line for a path within such a folder, which is empty for a folder. Safe to call from any thread.
    [[nodiscard]] Result<std::string> lineFor(std::string_view file, const FileEntry &entry,
                                              const TreeVisitor::Reader &read) const;

    void begin(const std::string &folder);
    [[nodiscard]] Result<void> add(const std::string &folder, std::string line);

    /// Stores the listings, and attaches them to those folders' items in the snapshot. The snapshot must be sorted.
    [[nodiscard]] Result<void> store(Snapshot &snapshot, ContentStore &contents);

private:
    bool m_readsContents;
    size_t m_count = 0;
    std::map<std::string, std::vector<std::string>, std::less<>> m_lines;
};

} // namespace sandpiper
