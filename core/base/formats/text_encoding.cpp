#include "core/base/formats/text_encoding.h"

#include "core/base/text.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <iconv.h>

namespace sandpiper {
namespace {

/// Owns one of iconv's conversions.
class Converter
{
public:
    Converter(const std::string &from, const std::string &to)
        : m_state(iconv_open(to.c_str(), from.c_str()))
    {}
    Converter(const Converter &) = delete;
    ~Converter()
    {
        if (isOpen())
            iconv_close(m_state);
    }

    [[nodiscard]] bool isOpen() const { return reinterpret_cast<std::intptr_t>(m_state) != -1; }

    /// Converts as much as is valid, and leaves the rest in `input`.
    [[nodiscard]] std::string convert(std::string_view &input)
    {
        std::string output;
        std::array<char, 16384> buffer;
        for (bool isFull = isOpen(); isFull;) {
            char *next = const_cast<char *>(input.data()); // iconv does not write to its input.
            char *free = buffer.data();
            size_t left = input.size();
            size_t room = buffer.size();
            isFull = left > 0 && iconv(m_state, &next, &left, &free, &room) == SIZE_MAX && errno == E2BIG;
            // Some encodings hold a character back, in case an accent follows.
            if (!isFull)
                iconv(m_state, nullptr, nullptr, &free, &room);
            output.append(buffer.data(), free);
            input.remove_prefix(input.size() - left);
        }
        return output;
    }

private:
    iconv_t m_state;
};

/// Only bytes beyond ASCII are read back, so that a "\x00" typed into source code stays text.
const RE2 &byteEscape()
{
    static const RE2 pattern(R"((\\+)(x[89a-f][0-9a-f]))");
    return pattern;
}

std::string withBackslashesDoubled(std::string text, bool precedesEscape)
{
    if (!contains(text, "\\"))
        return text;
    RE2::GlobalReplace(&text, byteEscape(), R"(\1\1\2)");
    if (precedesEscape)
        text.append(text.size() - (text.find_last_not_of('\\') + 1), '\\');
    return text;
}

} // namespace

TextEncoding::TextEncoding(std::string name, std::string_view byteOrderMark)
    : m_name(std::move(name))
    , m_byteOrderMark(byteOrderMark)
{}

Result<TextEncoding> TextEncoding::named(std::string_view name)
{
    std::string upper(trimmed(name));
    if (upper.empty())
        return TextEncoding();
    std::ranges::transform(upper, upper.begin(), [](unsigned char c) { return std::toupper(c); });
    // A slash would let iconv's options in, such as //IGNORE, which drops bytes.
    if (!RE2::FullMatch(upper, "[A-Z0-9][A-Z0-9_.:-]*") || !Converter(upper, "UTF-8").isOpen())
        return fail(ErrorKind::Invalid, "There is no encoding named “" + printable(shortened(name, 60)) + "”.", {},
                    "Use a name such as windows-1252, iso-8859-1, utf-16le or cp932. “iconv -l” lists them all.");
    const TextEncoding encoding(upper, {});
    // For a name such as UTF-16, which gives no byte order, iconv would put a mark before each piece that it writes.
    // Libraries differ in the order that they assume, so it is fixed to that of Windows, where such files come from.
    const std::string ordered = encoding.forFile(encoding.lineFeed()).value_or(encoding).m_name;
    return TextEncoding(ordered == upper ? upper : replacedAll(ordered, "BE", "LE"), {});
}

std::optional<TextEncoding> TextEncoding::forFile(std::string_view head) const
{
    using namespace std::string_view_literals;
    // UTF-32 comes first, because its mark begins with that of UTF-16.
    constexpr std::array<std::pair<const char *, std::string_view>, 5> marks = {{{"UTF-32LE", "\xff\xfe\0\0"sv},
                                                                                 {"UTF-32BE", "\0\0\xfe\xff"sv},
                                                                                 {"UTF-16LE", "\xff\xfe"},
                                                                                 {"UTF-16BE", "\xfe\xff"},
                                                                                 {"UTF-8", "\xef\xbb\xbf"}}};
    for (const auto &[name, mark] : marks) {
        if (head.starts_with(mark))
            return TextEncoding(name, mark);
    }
    if (contains(head, "\0"sv) && lineFeed().size() == 1)
        return std::nullopt;
    return TextEncoding(m_name, {});
}

DecodedText TextEncoding::decode(std::string_view bytes) const
{
    return decode(bytes, true);
}

DecodedText TextEncoding::decodeForSearch(std::string_view bytes) const
{
    return decode(bytes, false);
}

DecodedText TextEncoding::decode(std::string_view bytes, bool isReversible) const
{
    if (bytes.starts_with(m_byteOrderMark))
        bytes.remove_prefix(m_byteOrderMark.size());
    if (m_name == "UTF-8" && isUtf8(bytes))
        return {std::string(bytes)};
    Converter converter(m_name, "UTF-8");
    std::string valid = converter.convert(bytes);
    if (bytes.empty())
        return {std::move(valid)};

    const size_t unit = lineFeed().size();
    DecodedText decoded{.hasEscapes = true};
    while (!bytes.empty()) {
        decoded.text += isReversible ? withBackslashesDoubled(valid, true) : valid;
        for (const unsigned char byte : bytes.substr(0, unit))
            decoded.text += fmt::format("\\x{:02x}", byte);
        bytes.remove_prefix(std::min(unit, bytes.size()));
        valid = converter.convert(bytes);
    }
    decoded.text += isReversible ? withBackslashesDoubled(valid, false) : valid;
    return decoded;
}

Result<std::string> TextEncoding::encode(const DecodedText &decoded) const
{
    Converter converter("UTF-8", m_name);
    std::string bytes = m_byteOrderMark;
    const auto append = [&](std::string_view piece) -> Result<void> {
        bytes += converter.convert(piece);
        if (piece.empty())
            return {};
        return fail(ErrorKind::Invalid,
                    fmt::format("The file is in {}, which cannot represent “{}” (line {}).", m_name,
                                printable(firstCharacters(piece, 1)),
                                1 + std::count(std::string_view(decoded.text).begin(), piece.begin(), '\n')));
    };

    re2::StringPiece rest(decoded.text);
    const char *done = rest.data();
    re2::StringPiece backslashes;
    re2::StringPiece code;
    while (decoded.hasEscapes && RE2::FindAndConsume(&rest, byteEscape(), &backslashes, &code)) {
        SP_TRY(append({done, backslashes.data() + backslashes.size() / 2}));
        done = code.data();
        if (backslashes.size() % 2 == 1) {
            bytes += static_cast<char>(parseInteger<int>({code.data() + 1, 2}, 16).value());
            done = rest.data();
        }
    }
    SP_TRY(append({done, decoded.text.data() + decoded.text.size()}));
    return bytes;
}

std::string TextEncoding::lineFeed() const
{
    std::string_view text = "\n";
    return Converter("UTF-8", m_name).convert(text);
}

std::string TextEncoding::title() const
{
    return m_name + (hasByteOrderMark() ? " with BOM" : "");
}

std::optional<DecodedText> decodeFile(std::string_view bytes, const TextEncoding &assumed)
{
    const std::optional<TextEncoding> encoding = assumed.forFile(bytes);
    return encoding ? std::optional(encoding->decode(bytes)) : std::nullopt;
}

} // namespace sandpiper
