#pragma once

#include <string_view>
#include <vector>

namespace sandpiper {

struct InvisibleCharacter
{
    size_t offset = 0;
    size_t length = 0;
    char32_t code = 0;
};

/// Returns the characters of a line that cannot be seen, or that change the direction in which others are drawn. A tab
/// and the line's own ending are not among them.
[[nodiscard]] std::vector<InvisibleCharacter> invisibleCharactersIn(std::string_view line);

/// Returns whether a line of source code seems to have a key, a token or a password in it.
[[nodiscard]] bool holdsSecret(std::string_view line);

} // namespace sandpiper
