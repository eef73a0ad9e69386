#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sandpiper {

[[nodiscard]] std::string_view trimmed(std::string_view text);
[[nodiscard]] std::string lowercase(std::string_view text);
[[nodiscard]] bool contains(std::string_view text, std::string_view part);

/// Returns the non-empty pieces between separators.
[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);
[[nodiscard]] std::string joined(const std::vector<std::string> &parts, std::string_view separator);

/// Returns untrusted bytes as one line of valid UTF-8. Controls, direction overrides and stray bytes become visible
/// escapes.
[[nodiscard]] std::string printable(std::string_view bytes);

[[nodiscard]] bool isUtf8(std::string_view bytes);

/// Returns the columns that valid UTF-8 takes on a terminal.
[[nodiscard]] size_t displayWidth(std::string_view text);

/// Returns a command as someone would type it into a shell.
[[nodiscard]] std::string commandLine(const std::vector<std::string> &argv);

// These three never cut a character of UTF-8 in two. The last marks a cut with "…".
[[nodiscard]] std::string_view firstCharacters(std::string_view text, size_t count);
[[nodiscard]] std::string_view firstBytes(std::string_view text, size_t count);
[[nodiscard]] std::string shortened(std::string_view text, size_t characters);

/// Returns `text` in double quotes, with inner quotes doubled, as CSV and SQLite's searches expect.
[[nodiscard]] std::string doubleQuoted(std::string text);

/// Returns a count with its noun, such as "1 file" or "2 files".
[[nodiscard]] std::string counted(size_t count, std::string_view noun);

[[nodiscard]] std::string randomHex(size_t digits);
[[nodiscard]] std::optional<std::string> decodeBase64(std::string_view text);
[[nodiscard]] std::string encodeBase64(std::string_view bytes);

/// Returns a short name, in hexadecimal, that stands for `bytes` and does not reveal them.
[[nodiscard]] std::string fingerprint(std::string_view bytes);

[[nodiscard]] std::string replacedAll(std::string text, std::string_view part, std::string_view with);

/// Parses the whole of `text` as an integer.
template <typename Integer>
[[nodiscard]] std::optional<Integer> parseInteger(std::string_view text, int base = 10)
{
    Integer value{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
    if (error != std::errc() || end != text.end())
        return std::nullopt;
    return value;
}

} // namespace sandpiper
