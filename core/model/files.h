#pragma once

#include "core/base/clock.h"
#include "core/model/bytes.h"

#include <vector>

namespace sandpiper {

enum class FileType { File, Folder, Link, Other };

/// The type that a POSIX mode holds.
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
    std::string target; ///< For links.
};

struct Listing
{
    static constexpr size_t mostEntries = 100'000;

    std::vector<FileEntry> entries; ///< In no order. Every name is a plain one.
    bool truncated = false;
};

/// A session's files. Paths are absolute and resolved. Links are followed, but never out of the session.
class Files
{
public:
    static constexpr std::uint64_t wholeFile = UINT64_MAX;

    virtual ~Files() = default;

    [[nodiscard]] virtual Result<Listing> list(const std::string &folder, const Call &call) = 0;
    [[nodiscard]] virtual Result<FileEntry> stat(const std::string &file, const Call &call) = 0;

    /// Sends the first `limit` bytes of a regular file.
    [[nodiscard]] virtual Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink,
                                            const Call &call) = 0;

    /// Replaces a file, keeping its owner and mode, or makes one owned by the sandbox's user. Its folder must exist.
    [[nodiscard]] virtual Result<void> write(const std::string &file, const Content &content, const Call &call) = 0;
};

// The same refusals in the same words, whatever the back end.
[[nodiscard]] Failure noSuchFile(const std::string &file);
[[nodiscard]] Failure notAFolder(const std::string &file);
[[nodiscard]] Failure notARegularFile(const std::string &file, FileType type);
[[nodiscard]] Failure tooManyLinks(const std::string &file);
[[nodiscard]] Failure leadsOutOfWorkspace(const std::string &file);

/// As many as Linux follows.
constexpr int mostLinksFollowed = 40;

} // namespace sandpiper
