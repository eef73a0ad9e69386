#pragma once

#include "core/base/clock.h"

#include <cstdint>
#include <optional>
#include <string>

namespace sandpiper {

enum class FileType { File, Folder, Link, Other };

/// Returns the type that a POSIX mode holds.
[[nodiscard]] FileType fileTypeOf(unsigned mode);

struct FileOwner
{
    unsigned user = 0;
    unsigned group = 0;

    bool operator==(const FileOwner &) const = default;
};

struct FileEntry
{
    std::string name; ///< Bytes, in no particular encoding.
    FileType type = FileType::Other;
    std::optional<std::uint64_t> size; ///< For files.
    std::optional<Timestamp> modified;
    std::optional<unsigned> permissions;
    std::optional<FileOwner> owner;
    std::string target;                    ///< For links.
    std::optional<std::int64_t> touchedAt; ///< In nanoseconds, by a clock that no program can set back for one file.
    std::uint16_t modifiedFraction = 0;    ///< The milliseconds that `modified` leaves out, where they are known.
};

} // namespace sandpiper
