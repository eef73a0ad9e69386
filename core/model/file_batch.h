#pragma once

#include "core/model/bytes.h"
#include "core/model/file_entry.h"

#include <map>
#include <vector>

namespace sandpiper {

/// A set of changes below one folder, by their paths from there. The removals are made first, then the items, then the
/// modes. Each file appears whole or not at all, but the batch as a whole can be left half done.
struct FileBatch
{
    /// A file, a link or a folder to make. A folder that is there already is no failure. A link replaces nothing.
    struct Item
    {
        std::string file;
        FileType type = FileType::File;
        std::string target;                  ///< For a link.
        std::optional<unsigned> permissions; ///< For a file. If unset, they are what Files::write() would give it.
    };

    struct Mode
    {
        std::string file;
        unsigned permissions = 0;
    };

    /// A folder comes after what is in it, and fails as Exists if more is left there. A missing path is no failure.
    std::vector<std::string> removals;
    std::vector<Item> items; ///< A folder comes before what is in it.
    /// These are set in order, but maybe before an item has been made. So none may shut its owner out of an item's
    /// folder.
    std::vector<Mode> modes;
    bool replacesFiles = false; ///< If not, a file whose name is taken fails as Exists.

    /// Gives a file's contents. It is called on the caller's thread, and again if a back end has to try another way.
    std::function<Result<Content>(const Item &item)> open;

    [[nodiscard]] bool isEmpty() const { return removals.empty() && items.empty() && modes.empty(); }
};

/// The changes of a batch that could not be made, by path.
using BatchFailures = std::map<std::string, Error>;

} // namespace sandpiper
