#include "core/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <random>

namespace sandpiper {
namespace {

/// Decodes the first character and returns its length, or a negative number for a stray byte.
utf8proc_ssize_t firstCharacter(std::string_view text, utf8proc_int32_t &character)
{
    const auto *bytes = reinterpret_cast<const utf8proc_uint8_t *>(text.data());
    return utf8proc_iterate(bytes, static_cast<utf8proc_ssize_t>(text.size()), &character);
}

bool changesLayout(utf8proc_int32_t character)
{
    const bool separatesOrOverrides = character >= 0x2028 && character <= 0x202e;
    const bool isolates = character >= 0x2066 && character <= 0x2069;
    return separatesOrOverrides || isolates || utf8proc_category(character) == UTF8PROC_CATEGORY_CC;
}

std::string escapeOf(utf8proc_int32_t character)
{
    switch (character) {
    case '\n':
        return "\\n";
    case '\r':
        return "\\r";
    case '\t':
        return "\\t";
    default:
        return character < 0x80 ? fmt::format("\\x{:02x}", character) : fmt::format("\\u{:04x}", character);
    }
}

std::string shellWord(const std::string &word)
{
    const auto isPlain = [](unsigned char c) { return std::isalnum(c) || contains("%+,-./:=@_", std::string(1, c)); };
    if (!word.empty() && std::ranges::all_of(word, isPlain))
        return word;
    std::string quoted = "'";
    for (const char c : word)
        quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return quoted + "'";
}

} // namespace

std::string_view trimmed(std::string_view text)
{
    constexpr std::string_view blanks = " \t\r\n";
    const size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos)
        return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lowercase(std::string_view text)
{
    std::string lower(text);
    for (char &c : lower) {
        if (c >= 'A' && c <= 'Z')
            c += 'a' - 'A';
    }
    return lower;
}

bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

std::vector<std::string> split(std::string_view text, char separator)
{
    std::vector<std::string> pieces;
    while (!text.empty()) {
        const size_t end = std::min(text.find(separator), text.size());
        if (end > 0)
            pieces.emplace_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return pieces;
}

std::string joined(const std::vector<std::string> &parts, std::string_view separator)
{
    return fmt::format("{}", fmt::join(parts, separator));
}

std::string printable(std::string_view bytes)
{
    std::string text;
    text.reserve(bytes.size());
    while (!bytes.empty()) {
        utf8proc_int32_t character = 0;
        const utf8proc_ssize_t length = firstCharacter(bytes, character);
        if (length < 1)
            text += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes.front()));
        else if (changesLayout(character))
            text += escapeOf(character);
        else
            text += bytes.substr(0, length);
        bytes.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
    }
    return text;
}

bool isUtf8(std::string_view bytes)
{
    while (!bytes.empty()) {
        // A search checks every byte of a tree, and nearly all of them are ASCII.
        if (std::uint64_t word = 0; bytes.size() >= sizeof(word)) {
            std::memcpy(&word, bytes.data(), sizeof(word));
            if ((word & 0x8080808080808080) == 0) {
                bytes.remove_prefix(sizeof(word));
                continue;
            }
        }
        utf8proc_int32_t character = 0;
        const utf8proc_ssize_t length = firstCharacter(bytes, character);
        if (length < 1)
            return false;
        bytes.remove_prefix(length);
    }
    return true;
}

size_t displayWidth(std::string_view text)
{
    size_t width = 0;
    while (!text.empty()) {
        utf8proc_int32_t character = 0;
        const utf8proc_ssize_t length = firstCharacter(text, character);
        width += length < 1 ? 1 : utf8proc_charwidth(character);
        text.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
    }
    return width;
}

std::string commandLine(const std::vector<std::string> &argv)
{
    std::vector<std::string> words;
    std::ranges::transform(argv, std::back_inserter(words), shellWord);
    return joined(words, " ");
}

std::string_view firstCharacters(std::string_view text, size_t count)
{
    size_t length = 0;
    for (size_t begun = 0; length < text.size(); ++length) {
        if ((text[length] & 0xc0) != 0x80 && ++begun > count)
            break;
    }
    return text.substr(0, length);
}

std::string_view firstBytes(std::string_view text, size_t count)
{
    constexpr size_t maxContinuations = 3;
    size_t length = std::min(count, text.size());
    while (length > 0 && length < text.size() && count - length < maxContinuations && (text[length] & 0xc0) == 0x80)
        --length;
    return text.substr(0, length);
}

std::string shortened(std::string_view text, size_t characters)
{
    const std::string_view start = firstCharacters(text, characters);
    return std::string(start) + (start.size() < text.size() ? "…" : "");
}

std::string doubleQuoted(std::string text)
{
    return '"' + replacedAll(std::move(text), "\"", "\"\"") + '"';
}

std::string counted(size_t count, std::string_view noun)
{
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string randomHex(size_t digits)
{
    thread_local std::random_device source;
    std::string hex;
    while (hex.size() < digits)
        hex += fmt::format("{:08x}", source());
    return hex.substr(0, digits);
}

std::string fingerprint(std::string_view bytes)
{
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr);
    return fmt::format("{:02x}", fmt::join(digest.begin(), digest.begin() + 12, ""));
}

std::string replacedAll(std::string text, std::string_view part, std::string_view with)
{
    std::string replaced;
    size_t start = 0;
    for (size_t found = 0; !part.empty() && (found = text.find(part, start)) != std::string::npos;) {
        replaced.append(text, start, found - start).append(with);
        start = found + part.size();
    }
    return start == 0 ? std::move(text) : std::move(replaced.append(text, start));
}

std::string encodeBase64(std::string_view bytes)
{
    // The size includes room for the final NUL.
    std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
    text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char *>(text.data()),
                                reinterpret_cast<const unsigned char *>(bytes.data()), static_cast<int>(bytes.size())));
    return text;
}

std::optional<std::string> decodeBase64(std::string_view text)
{
    // Servers differ on whether they use the URL-safe alphabet.
    std::string standard(text);
    std::ranges::replace(standard, '-', '+');
    std::ranges::replace(standard, '_', '/');

    std::string bytes(standard.size(), '\0');
    const int length =
        EVP_DecodeBlock(reinterpret_cast<unsigned char *>(bytes.data()),
                        reinterpret_cast<const unsigned char *>(standard.data()), static_cast<int>(standard.size()));
    const auto padding = std::ranges::count(standard, '=');
    if (length < padding)
        return std::nullopt;
    bytes.resize(length - padding);
    return bytes;
}

} // namespace sandpiper
