#pragma once

#include <string>
#include <string_view>

/// Converts between the two Unicode forms of an accented letter. Bytes that are not UTF-8 are returned as they are.
namespace sandpiper {

/// Composes each accented letter into one character, the way keyboards type it.
[[nodiscard]] std::string toNfc(std::string_view text);

/// Decomposes each accented letter into a letter and its marks, the way macOS often stores names.
[[nodiscard]] std::string toNfd(std::string_view text);

} // namespace sandpiper
