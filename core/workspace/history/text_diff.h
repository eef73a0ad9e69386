#pragma once

#include "core/base/result.h"

#include <set>
#include <string_view>
#include <vector>

namespace sandpiper {

struct LineCounts
{
    size_t added = 0;
    size_t deleted = 0;
};

struct DiffLine
{
    enum Kind { Same, Added, Deleted };

    Kind kind = Same;
    int before = -1; ///< The line's place in each text, from zero, or -1 where it is not there.
    int after = -1;
};

/// A run of changes with up to three lines of context.
struct Hunk
{
    std::string id;      ///< It depends on the changed lines, and not on where they are.
    std::string heading; ///< The line that begins the function or section, if one was found.
    int firstBefore = 0;
    int firstAfter = 0;
    std::vector<DiffLine> lines;
};

/// Splits a text into lines, each with its line feed.
[[nodiscard]] std::vector<std::string_view> splitLines(std::string_view text);

[[nodiscard]] Result<std::vector<Hunk>> hunksBetween(std::string_view before, std::string_view after);
[[nodiscard]] LineCounts countLines(const std::vector<Hunk> &hunks);

/// Returns a hunk's lines, with those that differ only in whitespace as the same. The texts are as splitLines() gives
/// them.
[[nodiscard]] Result<std::vector<DiffLine>> linesIgnoringWhitespace(const Hunk &hunk,
                                                                    const std::vector<std::string_view> &before,
                                                                    const std::vector<std::string_view> &after);

/// Returns `after` without the changes of some hunks. Fails as Conflict if one of those is not among the differences.
[[nodiscard]] Result<std::string> withoutHunks(std::string_view before, std::string_view after,
                                               const std::set<std::string> &ids);

struct MergedText
{
    std::string text;
    bool hasConflicts = false; ///< They are marked in the text, as git marks them.
};

/// Merges two texts that were both made from `base`.
[[nodiscard]] Result<MergedText> mergeTexts(std::string_view base, std::string_view yours, std::string_view sandboxes);

/// Returns what follows a file's header in a patch: its hunks, or git's encoding of a binary change.
[[nodiscard]] Result<std::string> patchBody(std::string_view before, std::string_view after);

} // namespace sandpiper
