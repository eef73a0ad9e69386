#pragma once

#include "core/permissions/character_set.h"

#include <optional>

namespace sandpiper {

/// A rule's glob, which matches a whole path or command just as pydantic-ai-backend's does.
/// It is not left to RE2, whose wildcards do not take bytes that are not UTF-8: such a name would pass every deny rule.
class RulePattern
{
public:
    /// Compiles a glob, or fails with what is wrong with it.
    [[nodiscard]] static Result<RulePattern> compile(std::string_view glob);

    /// Takes time in proportion to the text's length times the pattern's.
    [[nodiscard]] bool matches(std::u32string_view text) const;

    /// Returns whether this pattern matches all that `other` does. Also returns false if that would take long to work
    /// out.
    [[nodiscard]] bool covers(const RulePattern &other) const;

private:
    struct Step
    {
        CharacterSet takes;
        bool repeats = false; ///< Any number of times, even none.
        size_t maySkip = 0;   ///< Arriving here is also arriving this many steps on.
    };

    /// For each step, and then for the end, whether the text so far can have led there.
    using Places = std::vector<char>;

    /// Returns a short text that the pattern matches, if one is easy to make.
    [[nodiscard]] std::optional<std::u32string> example() const;
    void arrive(Places &places, size_t step) const;
    [[nodiscard]] Places start() const;
    void advance(const Places &from, char32_t character, Places &to) const;

    std::vector<Step> m_steps;

    /// The longest text that every match contains. Looking for it first settles most cases at once.
    std::u32string m_literal;
};

} // namespace sandpiper
