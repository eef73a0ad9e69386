#pragma once

#include "core/workspace/history/comparison.h"

namespace sandpiper {

struct DiffLine
{
    enum Kind { Same, Added, Deleted, Heading };

    Kind kind = Same;
    int oldNumber = 0; ///< Zero where it has none.
    int newNumber = 0;
    std::string text; ///< Without its line feed.
};

struct TextDiff
{
    std::vector<DiffLine> lines;
    LineCounts counts; ///< Of all of it.
    bool isTruncated = false;
};

/// Detects binary data as git does, by a NUL near the start.
[[nodiscard]] bool looksBinary(std::string_view bytes);

/// Compares two texts, with three lines of context and at most `maxLines` in all.
[[nodiscard]] Result<TextDiff> diffText(std::string_view before, std::string_view after, size_t maxLines);

/// Returns what follows a file's header in a patch: its hunks, or git's encoding of a binary change.
[[nodiscard]] Result<std::string> patchBody(std::string_view before, std::string_view after);

} // namespace sandpiper
