#include "core/permissions/character_set.h"

#include "core/base/text.h"

#include <utf8proc.h>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr char32_t strayByteBase = 0xdc00;
constexpr char32_t lastCharacter = 0x10ffff;

/// One member of a class.
struct ClassMember
{
    char32_t character = 0;
    bool isCategory = false;
};

bool isInCategory(char32_t character, char32_t letter)
{
    const auto point = static_cast<utf8proc_int32_t>(character);
    const std::string_view kind = utf8proc_category_string(point);
    const bool isSpace =
        kind.starts_with('Z')
        || std::u32string_view(U"\t\n\v\f\r\x1c\x1d\x1e\x1f\x85").find(character) != std::u32string_view::npos;
    const bool isWord = kind.starts_with('L') || kind.starts_with('N') || character == '_';
    const char32_t lower = letter | 0x20;
    return (lower == 'd' ? kind == "Nd" : lower == 's' ? isSpace : isWord) == (lower == letter);
}

Failure unfitClass(const char *why)
{
    return fail(ErrorKind::Invalid, why);
}

/// Takes between `minimum` and `maximum` digits.
Result<ClassMember> takeCode(std::u32string_view &text, int base, size_t minimum, size_t maximum, char32_t highest)
{
    std::string digits;
    while (digits.size() < maximum && !text.empty() && text.front() < 0x80
           && parseInteger<unsigned>(std::string(1, static_cast<char>(text.front())), base)) {
        digits += static_cast<char>(text.front());
        text.remove_prefix(1);
    }
    const unsigned code = parseInteger<unsigned>(digits, base).value_or(0);
    if (digits.size() < minimum || code > highest)
        return unfitClass("A backslash inside [ ] is not followed by a complete character code.");
    return ClassMember{code};
}

Result<ClassMember> takeMember(std::u32string_view &text)
{
    const bool isEscaped = text.starts_with('\\');
    if (text.size() < (isEscaped ? 2U : 1U))
        return unfitClass("A [ is not closed, because a backslash escapes the ].");
    text.remove_prefix(isEscaped ? 1 : 0);
    const char32_t character = text.front();
    if (isEscaped && character >= '0' && character <= '9')
        return takeCode(text, 8, 1, 3, 0xff);
    text.remove_prefix(1);
    const bool isLetter = character < 0x80 && std::isalpha(static_cast<int>(character));
    if (!isEscaped || !isLetter)
        return ClassMember{character};

    const auto placeIn = [character](std::string_view letters) { return letters.find(static_cast<char>(character)); };
    if (placeIn("dDsSwW") != std::string_view::npos)
        return ClassMember{character, true};
    if (const size_t place = placeIn("abtnvfr"); place != std::string_view::npos)
        return ClassMember{static_cast<char32_t>('\a' + place)};
    if (const size_t place = placeIn("xuU"); place != std::string_view::npos)
        return takeCode(text, 16, 2U << place, 2U << place, lastCharacter);
    return unfitClass("A backslash inside [ ] is followed by a letter that is not a valid escape.");
}

} // namespace

std::u32string charactersOf(std::string_view bytes)
{
    std::u32string characters;
    while (!bytes.empty()) {
        const auto *first = reinterpret_cast<const utf8proc_uint8_t *>(bytes.data());
        utf8proc_int32_t point = 0;
        const utf8proc_ssize_t length = utf8proc_iterate(first, std::ssize(bytes), &point);
        characters += length > 0 ? static_cast<char32_t>(point) : strayByteBase + *first;
        bytes.remove_prefix(length > 0 ? length : 1);
    }
    return characters;
}

Result<CharacterSet> CharacterSet::take(std::u32string_view &text)
{
    CharacterSet set{.isNegated = text.starts_with('^')};
    text.remove_prefix(set.isNegated ? 1 : 0);
    for (bool isFirst = true; isFirst || !text.starts_with(']'); isFirst = false) {
        const ClassMember low = SP_TRY(takeMember(text));
        const bool isRange = text.starts_with('-') && !text.starts_with(U"-]");
        text.remove_prefix(isRange ? 1 : 0);
        const ClassMember high = isRange ? SP_TRY(takeMember(text)) : low;
        if (isRange && (low.isCategory || high.isCategory || high.character < low.character))
            return unfitClass("A range inside [ ] must go from a lower character to a higher one.");
        if (low.isCategory)
            set.categories += low.character;
        else
            set.ranges.emplace_back(low.character, high.character);
    }
    text.remove_prefix(1);
    return set;
}

bool CharacterSet::has(char32_t character) const
{
    const auto spansIt = [character](const auto &range) {
        return range.first <= character && character <= range.second;
    };
    const auto coversIt = [character](char32_t letter) { return isInCategory(character, letter); };
    return (std::ranges::any_of(ranges, spansIt) || std::ranges::any_of(categories, coversIt)) != isNegated;
}

} // namespace sandpiper
