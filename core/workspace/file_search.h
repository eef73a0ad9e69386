#pragma once

#include "core/base/formats/text_encoding.h"
#include "core/base/units.h"
#include "core/model/files.h"
#include "core/workspace/omission.h"

namespace sandpiper {

constexpr size_t maxFileSearchedSize = 10 * mebibyte;

struct FileQuery
{
    /// A glob with a slash matches the whole path, and any other the name: * ? [a-z] {a,b}, and ** for any folders.
    std::string glob;
    std::string text;       ///< If empty, each file or folder that fits the glob is a match.
    bool isPattern = false; ///< The text is an RE2 regular expression.
    bool ignoresCase = false;
    bool searchesEverywhere = false; ///< Also in .git, node_modules and the like.
    size_t maxMatches = 2000;
    bool findsFolders = true;
    size_t maxLineLength = 300; ///< For a longer line, a match holds only the part around what was found.

    /// A path for which this returns true is neither read nor entered. The path is relative to the root. It may be
    /// called on other threads, but never on two at once.
    std::function<bool(const std::string &file, FileType type)> skips;

    TextEncoding encoding; ///< For files without a byte order mark.
};

struct FileMatch
{
    std::string file;       ///< From the root.
    std::uint64_t line = 0; ///< Zero for a match by name.
    std::string text;       ///< The line, or its part around the match, in UTF-8.
};

struct FileSearchReport
{
    size_t matches = 0;
    bool isTruncated = false;          ///< There are more than `maxMatches`.
    std::vector<Omission> notSearched; ///< Binary files are not among them.

    /// Files that were searched with some of their bytes as escapes, so a match in them may have been missed.
    std::vector<std::string> notInEncoding;

    /// Returns a sentence that names the first few files of `notInEncoding`, or an empty string if there are none.
    [[nodiscard]] std::string encodingNote(const TextEncoding &encoding) const;
};

/// Searches files, and reports each match as it is found. `root` may also be one file. The call's progress counts the
/// files seen.
[[nodiscard]] Result<FileSearchReport> searchFiles(Files &files, const std::string &root, const FileQuery &query,
                                                   const std::function<Result<void>(const FileMatch &)> &found,
                                                   const Call &call);

} // namespace sandpiper
