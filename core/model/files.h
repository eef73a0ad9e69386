#pragma once

#include "core/model/file_batch.h"
#include "core/model/tree_visitor.h"

#include <vector>

namespace sandpiper {

struct Listing
{
    static constexpr size_t maxEntries = 100'000;

    std::vector<FileEntry> entries; ///< In no order. Every name is a plain one.
    bool truncated = false;
};

using EntrySink = std::function<void(const FileEntry &entry)>;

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

/// Describes how a Files implementation differs from a local disk.
struct FileTraits
{
    bool showsLinks = true;
    bool edits = true;         ///< It can rename and remove, and replaces a file in one step.
    bool walkSendsAll = false; ///< A walk may carry every file's contents, whether or not they are read.
};

/// A session's files. Paths are absolute and resolved. Links are followed, but never out of the session.
class Files
{
public:
    static constexpr std::uint64_t wholeFile = UINT64_MAX;

    virtual ~Files() = default;

    [[nodiscard]] virtual Result<Listing> list(const std::string &folder, const Call &call) = 0;

    /// Works like list(). Where that is slow, it also shows each entry to `found` as it arrives.
    [[nodiscard]] virtual Result<Listing> listGradually(const std::string &folder, const EntrySink &found,
                                                        const Call &call);

    [[nodiscard]] virtual Result<FileEntry> stat(const std::string &file, const Call &call) = 0;

    /// Sends the first `limit` bytes of a regular file.
    [[nodiscard]] virtual Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink,
                                            const Call &call) = 0;

    /// Works like read(), from `offset` on. The default reads what comes before and drops it.
    [[nodiscard]] virtual Result<void> readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit,
                                                const ByteSink &sink, const Call &call);

    /// Replaces a file, keeping its owner and mode, or makes one owned by the sandbox's user. Its folder must exist.
    [[nodiscard]] virtual Result<void> write(const std::string &file, const Content &content, const Call &call) = 0;

    [[nodiscard]] virtual Result<void> edit(const FileEdit &change, const Call &call) = 0;

    /// Visits everything below `root`, without following links or reporting progress. The default lists each folder in
    /// turn.
    [[nodiscard]] virtual Result<void> walk(const std::string &root, const TreeVisitor &visitor, const Call &call);

    /// Makes a set of changes below `root`, and makes that folder if it is missing. A change that fails does not stop
    /// the others. The call's progress counts the bytes sent. The default makes each change in turn.
    [[nodiscard]] virtual Result<BatchFailures> apply(const std::string &root, FileBatch batch, const Call &call);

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

/// Returns whether a folder is /dev, /proc or /sys, which no walk enters.
[[nodiscard]] bool holdsKernelFiles(std::string_view folder);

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
[[nodiscard]] Error kernelFilesSkipped();
[[nodiscard]] Error listingCutShort(size_t listed);

/// This is as many links as Linux follows.
constexpr int maxLinksFollowed = 40;

constexpr size_t maxFolderDepth = 256;

} // namespace sandpiper
