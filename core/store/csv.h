#pragma once

#include <string>
#include <string_view>

/// Text for spreadsheets.
namespace sandpiper {

/// Without it, some spreadsheets take UTF-8 for a local encoding.
inline constexpr std::string_view csvByteOrderMark = "\ufeff";

/// Returns printable text, with an apostrophe before anything that a spreadsheet would take for a formula.
[[nodiscard]] std::string withoutFormulas(std::string_view text);

/// Returns withoutFormulas(text) in quotes.
[[nodiscard]] std::string csvCell(std::string_view text);

} // namespace sandpiper
