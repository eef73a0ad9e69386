#pragma once

#include "core/base/units.h"
#include "core/model/files.h"

#include <deque>
#include <map>
#include <set>

namespace sandpiper {

/// All that a host has said of a tree. It is untrusted.
struct TreeListing
{
    std::deque<FileEntry> entries;       ///< In no order. Each name is the path from the root.
    std::set<std::string> unlisted;      ///< Folders whose contents were not asked for.
    std::map<std::string, Error> missed; ///< Folders whose contents are not all here. The root's path is empty.
};

/// A way to fetch many small files together.
struct BulkReader
{
    struct Wanted
    {
        const FileEntry *entry = nullptr;
        std::optional<std::string> contents; ///< If it is left unset, the file is read by itself, which also tells why.
    };

    /// It is called from several threads at once.
    std::function<Result<void>(std::span<Wanted> files, const Call &call)> fetch;
    size_t threads = 1;
    size_t maxFiles = 2000;
    std::uint64_t maxBytes = 4 * mebibyte; ///< For one call, and so for one file.
    bool fetchesLinks = false;             ///< The listing lacks their targets, which come as their contents.
};

/// Visits a tree that has been listed, and fetches the files that the visitor will read ahead of their visits. `files`
/// does what `bulk` does not.
[[nodiscard]] Result<void> visitListing(Files &files, const std::string &root, TreeListing listing,
                                        const BulkReader &bulk, const TreeVisitor &visitor, const Call &call);

/// Lists several folders together. The outcomes are in the order of the folders.
using BulkLister = std::function<Result<std::vector<Result<Listing>>>(const std::vector<std::string> &folders)>;

/// Lists a tree one level at a time.
[[nodiscard]] Result<TreeListing> listByLevels(const std::string &root, const BulkLister &listEach,
                                               const TreeVisitor &visitor);

/// Walks a tree on a host that takes one path in each request, with several requests under way at a time.
[[nodiscard]] Result<void> walkInParallel(Files &files, const std::string &root, const TreeVisitor &visitor,
                                          const Call &call);

} // namespace sandpiper
