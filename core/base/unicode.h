#pragma once

#include <string>
#include <string_view>

/// The two ways to write an accented letter. Bytes that are not UTF-8 are given back as they are.
namespace sandpiper {

/// As one character, the way keyboards type it.
[[nodiscard]] std::string toNfc(std::string_view text);

/// As a letter and its marks, the way macOS often stores names.
[[nodiscard]] std::string toNfd(std::string_view text);

} // namespace sandpiper
