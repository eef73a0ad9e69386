#pragma once

#include "core/workspace/history/text_diff.h"
#include "views/code/changed_words.h"
#include "views/code/syntax.h"

#include <memory>

namespace sandpiper {

/// Two versions of a text and their differences, made fit to show. Make it off the GUI thread.
struct DiffDocument
{
    static constexpr size_t maxLines = 500'000; ///< Of each version.

    struct Line
    {
        QString text; ///< Tabs are spaces, and a character that cannot be seen is its code, such as ‹U+202E›.
        std::vector<TextRange> invisible;
        std::vector<TextRange> changedWords;
        int syntaxState = SyntaxScanner::plainState;
        bool holdsSecret = false; ///< Known only for an added line.
        bool lacksLineFeed = false;
    };

    std::vector<Line> before;
    std::vector<Line> after;
    std::vector<Hunk> hunks;
    std::vector<std::vector<DiffLine>> withoutWhitespace; ///< Each hunk's lines, if whitespace does not count.
    const Language *language = nullptr;
    bool isOfBytes = true; ///< If not, a version had to be decoded, so its hunks cannot be taken or reverted singly.

    /// Compares two files' bytes. Returns null if either is not text. `file` suggests the language.
    [[nodiscard]] static Result<std::shared_ptr<const DiffDocument>>
    between(std::string_view before, std::string_view after, const std::string &file);
};

} // namespace sandpiper
