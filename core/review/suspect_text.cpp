#include "core/review/suspect_text.h"

#include "core/base/secrets/masking.h"
#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>

namespace sandpiper {

std::vector<InvisibleCharacter> invisibleCharactersIn(std::string_view line)
{
    // After the formats and the controls come blanks that pass for a space or for a letter, and variation selectors,
    // which can carry hidden text. The two selectors that emoji use are let through.
    static const RE2 invisible(
        R"(([\p{Cf}\p{Zl}\p{Zp}\x00-\x08\x0a-\x1f\x7f-\x9f\xa0\x{34f}\x{115f}\x{1160})"
        R"(\x{2000}-\x{200a}\x{202f}\x{205f}\x{3164}\x{ffa0}\x{fe00}-\x{fe0d}\x{e0100}-\x{e01ef}]))");
    line.remove_suffix(line.ends_with("\r\n") ? 2 : line.ends_with('\n') ? 1 : 0);
    std::vector<InvisibleCharacter> found;
    if (std::ranges::all_of(line, [](char byte) { return (byte >= ' ' && byte < 0x7f) || byte == '\t'; }))
        return found;
    re2::StringPiece rest(line.data(), line.size());
    for (re2::StringPiece bytes; RE2::FindAndConsume(&rest, invisible, &bytes);) {
        char32_t code =
            static_cast<unsigned char>(bytes[0]) & (bytes.size() == 1 ? 0x7fU : 0xffU >> (bytes.size() + 1));
        for (const char byte : bytes.substr(1))
            code = code << 6 | (byte & 0x3f);
        found.push_back({static_cast<size_t>(bytes.data() - line.data()), bytes.size(), code});
    }
    return found;
}

bool holdsSecret(std::string_view line)
{
    constexpr size_t lookedAt = 4000;
    line = firstBytes(line, lookedAt);
    return (contains(line, "-----BEGIN") && contains(line, "PRIVATE KEY")) || maskLiteralSecrets(line) != line;
}

} // namespace sandpiper
