#pragma once

#include "core/base/result.h"

#include <vector>

namespace sandpiper {

/// Decodes UTF-8. A byte that is not UTF-8 becomes one character, as in Python's file names, so that no path escapes a
/// wildcard.
[[nodiscard]] std::u32string charactersOf(std::string_view bytes);

/// The characters that one position in a pattern matches.
struct CharacterSet
{
    std::vector<std::pair<char32_t, char32_t>> ranges;
    std::u32string categories; ///< The letters of \d, \s and \w, and of their opposites in upper case.
    bool isNegated = false;

    [[nodiscard]] static CharacterSet only(char32_t character) { return {{{character, character}}}; }
    [[nodiscard]] static CharacterSet allBut(char32_t character) { return {{{character, character}}, {}, true}; }

    /// Reads a class as Python's regular expressions do, from after its "[", and takes that off `text`.
    [[nodiscard]] static Result<CharacterSet> take(std::u32string_view &text);

    [[nodiscard]] bool has(char32_t character) const;
};

} // namespace sandpiper
