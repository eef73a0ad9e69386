#pragma once

#include "core/base/units.h"
#include "core/git/object_store.h"
#include "core/model/files.h"
#include "core/workspace/omission.h"

namespace sandpiper {

struct TreeItem
{
    /// These are stored by number.
    enum Role {
        Itself,
        GitRef,  ///< `target` is its value. It is compared, but never exported or put back.
        Listing, ///< A folder of which only a list of files is kept: `contents` is the list, and `target` its digest.
    };

    std::string file; ///< From the top of the workspace.
    FileType type = FileType::File;
    std::optional<unsigned> permissions;
    std::uint64_t size = 0;
    std::string target;
    std::optional<ObjectId> contents; ///< For a file of which there is a copy.

    // These let the next scan skip a file. They are zero where unknown.
    std::int64_t modifiedAt = 0;
    std::int64_t touchedAt = 0;
    bool hadSettled = false; ///< If not, a change just after it was read could have left both times as they were.

    Role role = Itself;

    [[nodiscard]] bool isExecutable() const { return type == FileType::File && (permissions.value_or(0) & 0111) != 0; }

    /// Returns whether the item could be put back as it is.
    [[nodiscard]] bool isKept() const
    {
        return role == Itself && (type == FileType::File ? contents.has_value() : type != FileType::Other);
    }

    bool operator==(const TreeItem &) const = default;
};

/// A workspace at one moment. The contents are in a ContentStore.
struct Snapshot
{
    static constexpr size_t maxItems = 500'000;
    static constexpr size_t maxListedFiles = 2'000'000;
    static constexpr std::uint64_t maxFileSize = 10 * mebibyte;
    static constexpr std::uint64_t maxBytes = gibibyte;

    std::vector<TreeItem> items;     ///< Sorted by path, as bytes.
    std::vector<Omission> omissions; ///< Sorted too. Files with no copy, and folders whose contents are not all here.
    bool showsLinks = true;
    bool isFromGit = false; ///< So it has no empty folders, and of a mode only whether it is executable.
    bool hasRoles = true;   ///< If not, it is git's or of the format's first version, and has no refs or listings.

    void sort();
    /// Adds items that are sorted, and whose paths the snapshot does not have.
    void merge(const std::vector<TreeItem> &more);
    void narrowTo(const TreeScope &scope);

    /// Returns the item at this path, or null if there is none.
    [[nodiscard]] const TreeItem *find(std::string_view file) const;
    [[nodiscard]] bool hasItemsIn(const std::string &folder) const;

    /// Returns whether a path that is not among the items may have been there all the same.
    [[nodiscard]] bool isBlindTo(std::string file) const;

    [[nodiscard]] std::string toBytes() const;
    [[nodiscard]] static Result<Snapshot> fromBytes(std::string_view bytes, const TreeScope &scope = {});

    bool operator==(const Snapshot &) const = default;
};

} // namespace sandpiper
