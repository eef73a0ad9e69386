#pragma once

#include "core/git/object_store.h"

#include <map>

namespace sandpiper {

/// What an index says of the working files. It is read here because libgit2 refuses the index of a sparse checkout.
class GitIndex
{
public:
    /// Parses versions 2 to 4. An index that is damaged or missing says nothing.
    explicit GitIndex(std::string_view bytes = {});

    /// Returns whether a sparse checkout leaves this file out of the working files.
    [[nodiscard]] bool skips(const std::string &file) const;

    /// Returns whether git last saw the file with this size and time, and stored it as `id`.
    [[nodiscard]] bool vouchesFor(const std::string &file, const ObjectId &id, std::uint64_t size,
                                  std::int64_t modifiedSeconds) const;

private:
    struct Entry
    {
        ObjectId id = {};
        std::uint32_t size = 0;
        std::uint32_t modifiedSeconds = 0;
        bool isSkipped = false;
    };

    std::map<std::string, Entry> m_entries; ///< A skipped folder's path ends in a slash.
};

} // namespace sandpiper
