#pragma once

#include "core/model/bytes.h"
#include "core/model/file_entry.h"

#include <vector>

namespace sandpiper {

/// The part of a tree that a walk is limited to.
struct TreeScope
{
    /// If there are any, only these paths, what is below them and the folders on the way to them are in scope.
    std::vector<std::string> paths;
    size_t maxDepth = SIZE_MAX; ///< The names in the root have a depth of 1.

    [[nodiscard]] bool reaches(std::string_view file) const;

    /// Returns the only names that are in scope in this folder, in order, or nullopt if all are.
    [[nodiscard]] std::optional<std::vector<std::string>> namesIn(std::string_view folder) const;

    /// Returns the same scope for paths relative to `folder`, which it must reach.
    [[nodiscard]] TreeScope below(const std::string &folder) const;
};

/// Receives everything below a folder, by its path from there. A folder comes before what is in it. Only `examine` is
/// called on other threads than the walk's.
struct TreeVisitor
{
    /// Sends the first `limit` bytes of the file. It can be called once, and only during the visit.
    using Reader = std::function<Result<void>(std::uint64_t limit, const ByteSink &sink)>;
    using Report = std::function<Result<void>()>;

    std::function<Result<void>(const std::string &file, const FileEntry &entry, const Reader &read)> visit;

    /// Prunes the walk. It may be asked before the folder is visited, and more than once.
    std::function<bool(const std::string &folder)> enters = [](const std::string &) { return true; };

    /// Is called when a file, or part of a folder's contents, could not be read.
    std::function<void(const std::string &file, const Error &why)> missed = [](const std::string &, const Error &) {};

    /// Says ahead of its visit whether a file will be read, so that a remote host can send many together.
    std::function<bool(const std::string &file, const FileEntry &entry)> reads = [](auto &&...) { return true; };

    /// Takes the place of `visit` for work that keeps a processor busy. It may run on several threads at once. The
    /// reports that it returns are run one at a time, in the walk's order.
    std::function<Result<Report>(const std::string &file, const FileEntry &entry, const Reader &read)> examine;

    TreeScope scope;

    /// The ends of paths that `enters` usually refuses, such as ".git/objects". A remote host lists those only if asked
    /// again.
    std::vector<std::string> avoids;

    // The rest is for the code that walks.

    [[nodiscard]] bool reaches(std::string_view file) const { return scope.reaches(file); }
    [[nodiscard]] bool descends(const std::string &folder) const;

    /// Does as much of a visit as may be done on any thread. `read` must work until the report has run.
    [[nodiscard]] Result<Report> prepare(const std::string &file, const FileEntry &entry, const Reader &read) const;
    /// Does all of a visit.
    [[nodiscard]] Result<void> take(const std::string &file, const FileEntry &entry, const Reader &read) const;

    /// Returns a visitor that forwards to this one, for paths relative to `folder`. It must not outlive this visitor.
    [[nodiscard]] TreeVisitor below(const std::string &folder) const;

    /// Reports a failure that concerns only this file to `missed`. Any other failure is returned, to end the walk.
    [[nodiscard]] Result<void> skip(const std::string &file, const Error &why) const;
};

/// Is the report of a visit that has nothing to report.
[[nodiscard]] Result<void> reportNothing();

/// Is the `reads` of a visitor that wants only names and metadata.
[[nodiscard]] bool readsNothing(const std::string &file, const FileEntry &entry);

/// Returns one report that runs these in turn.
[[nodiscard]] TreeVisitor::Report reportAll(std::vector<TreeVisitor::Report> reports);

} // namespace sandpiper
