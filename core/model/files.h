#pragma once

#include "core/base/clock.h"
#include "core/model/bytes.h"

#include <vector>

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
};

struct Listing
{
    static constexpr size_t maxEntries = 100'000;

    std::vector<FileEntry> entries; ///< In no order. Every name is a plain one.
    bool truncated = false;
};

/// A change to one name in a folder. If that name is a link, it is the link that is meant.
struct FileEdit
{
    enum Kind {
        MakeFolder,
        MakeLink,
        Rename,
        Remove, ///< Fails as Exists on a folder that is not empty.
        RemoveTree,
        SetMode, ///< Refuses a link.
    };

    Kind kind = MakeFolder;
    std::string file;
    std::string other; ///< The link's target, or the new path. Nothing that is there is ever replaced.
    unsigned permissions = 0;
};

/// Receives everything below a folder, by its path from there. A folder comes before what is in it.
struct TreeVisitor
{
    /// Sends the first `limit` bytes of the file. It can be called once, and only during the visit.
    using Reader = std::function<Result<void>(std::uint64_t limit, const ByteSink &sink)>;

    std::function<Result<void>(const std::string &file, const FileEntry &entry, const Reader &read)> visit;
    std::function<bool(const std::string &folder)> enters = [](const std::string &) { return true; };

    /// Is called when a file, or part of a folder's contents, could not be read.
    std::function<void(const std::string &file, const Error &why)> missed = [](const std::string &, const Error &) {};

    /// Returns a visitor that forwards to this one, for paths relative to `folder`. It must not outlive this visitor.
    [[nodiscard]] TreeVisitor below(const std::string &folder) const;

    /// Reports a failure that concerns only this file to `missed`. Any other failure is returned, to end the walk.
    [[nodiscard]] Result<void> skip(const std::string &file, const Error &why) const;
};

/// Describes how a Files implementation differs from a local disk.
struct FileTraits
{
    bool showsLinks = true;
    bool edits = true;         ///< It can rename and remove, and replaces a file in one step.
    bool walkSendsAll = false; ///< A walk carries every file's contents, whether or not they are read.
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

    [[nodiscard]] virtual Result<void> edit(const FileEdit &change, const Call &call) = 0;

    /// Visits everything below `root`, without following links or reporting progress. The default lists each folder in
    /// turn.
    [[nodiscard]] virtual Result<void> walk(const std::string &root, const TreeVisitor &visitor, const Call &call);

    /// Returns where each path leads, whether or not anything is there. These paths may hold "..". Unless overridden it
    /// lists each folder on the way.
    [[nodiscard]] virtual Result<std::vector<std::string>> followLinks(std::vector<std::string> files,
                                                                       const Call &call);

    [[nodiscard]] virtual FileTraits traits() const { return {}; }

protected:
    /// Implements RemoveTree file by file, for a back end that has nothing quicker.
    [[nodiscard]] Result<void> removeOneByOne(const std::string &file, const Call &call);
};

/// Returns the target of a link, or an empty string for any other path.
using LinkReader = std::function<Result<std::string>(const std::string &file)>;

/// Resolves a path's links with `targetOf`. A path with a loop in it is returned unchanged.
[[nodiscard]] Result<std::string> followLinksBy(const LinkReader &targetOf, const std::string &file);

/// Returns whether work on other files could go on after this failure.
[[nodiscard]] bool concernsOneFile(const Error &error);

/// Reads a whole file, or fails as TooLarge if it exceeds `limit`.
[[nodiscard]] Result<std::string> readWholeFile(Files &files, const std::string &file, size_t limit, const Call &call);
[[nodiscard]] Result<std::string> readWholeFile(const TreeVisitor::Reader &read, size_t limit);

// These build the common failures, so that every back end words them alike.
[[nodiscard]] Failure noSuchFile(const std::string &file);
[[nodiscard]] Failure notAFolder(const std::string &file);
[[nodiscard]] Failure notARegularFile(const std::string &file, FileType type);
[[nodiscard]] Failure tooManyLinks(const std::string &file);
[[nodiscard]] Failure leadsOutOfWorkspace(const std::string &file);
[[nodiscard]] Failure alreadyExists(const std::string &file);
[[nodiscard]] Failure notEmpty(const std::string &folder);
[[nodiscard]] Failure linkHasNoMode(const std::string &file);
[[nodiscard]] Failure tooDeep();

/// This is as many links as Linux follows.
constexpr int maxLinksFollowed = 40;

constexpr size_t maxFolderDepth = 256;

} // namespace sandpiper
