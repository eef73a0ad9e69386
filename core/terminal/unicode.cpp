#include "core/terminal/unicode.h"

#include <utf8proc.h>

#include <array>
#include <string_view>

namespace sandpiper::terminal {

void appendUtf8(std::string &text, char32_t character)
{
    if (character < 0x80) {
        text += static_cast<char>(character);
        return;
    }
    std::array<utf8proc_uint8_t, 4> bytes{};
    const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(character), bytes.data());
    text.append(bytes.begin(), bytes.begin() + size);
}

std::optional<char32_t> onlyCharacterIn(std::string_view text)
{
    utf8proc_int32_t character = 0;
    const auto used =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t *>(text.data()), std::ssize(text), &character);
    return used > 0 && used == std::ssize(text) ? std::optional<char32_t>(character) : std::nullopt;
}

int characterWidth(char32_t character)
{
    // The commonest ideographs, without a look into the tables.
    if (character >= 0x4e00 && character <= 0x9fff)
        return 2;
    // Hangul vowels and final consonants join the syllable that their leading consonant began.
    if (character >= 0x1160 && character <= 0x11ff)
        return 0;
    const utf8proc_property_t *property = utf8proc_get_property(static_cast<utf8proc_int32_t>(character));
    // The C library gives a spacing mark a column, where utf8proc gives it none.
    if (property->category == UTF8PROC_CATEGORY_MC)
        return 1;
    return static_cast<int>(property->charwidth);
}

bool continuesCluster(std::u32string_view cluster, char32_t character)
{
    utf8proc_int32_t state = 0;
    bool breaks = true;
    for (std::size_t index = 0; index < cluster.size(); ++index) {
        const char32_t next = index + 1 < cluster.size() ? cluster[index + 1] : character;
        breaks = utf8proc_grapheme_break_stateful(static_cast<utf8proc_int32_t>(cluster[index]),
                                                  static_cast<utf8proc_int32_t>(next), &state);
    }
    return !breaks;
}

bool makesEmoji(char32_t first, char32_t character)
{
    constexpr char32_t emojiSelector = 0xfe0f;
    const auto classOf = [](char32_t one) {
        return utf8proc_get_property(static_cast<utf8proc_int32_t>(one))->boundclass;
    };
    const bool isKeycap = first == U'#' || first == U'*' || (first >= U'0' && first <= U'9');
    const bool isPicture = isKeycap || classOf(first) == UTF8PROC_BOUNDCLASS_EXTENDED_PICTOGRAPHIC;
    // The wide characters that can follow a picture are skin tones and other pictures. Two regional letters are a flag.
    return (isPicture && (character == emojiSelector || characterWidth(character) == 2))
           || classOf(character) == UTF8PROC_BOUNDCLASS_REGIONAL_INDICATOR;
}

bool isAlphanumeric(char32_t character)
{
    const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(character));
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

char32_t lowerCase(char32_t character)
{
    if (character < 0x80)
        return character >= U'A' && character <= U'Z' ? character - U'A' + U'a' : character;
    return utf8proc_tolower(static_cast<utf8proc_int32_t>(character));
}

char32_t lineDrawingCharacter(char byte)
{
    constexpr std::u32string_view fromUnderscore = U" ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";
    static_assert(fromUnderscore.size() == '~' - '_' + 1);
    return byte >= '_' && byte <= '~' ? fromUnderscore[byte - '_'] : static_cast<char32_t>(byte);
}

} // namespace sandpiper::terminal
