#include "core/workspace/text_encoding.h"

#include "core/base/converter.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <uchardet.h>

#include <algorithm>
#include <array>
#include <memory>

namespace sandpiper {
namespace {

using namespace std::string_view_literals;

/// A file that was cut off may end in the middle of a character.
bool isValidIn(const std::string &encoding, std::string_view bytes, bool isWhole)
{
    Converter converter(encoding, "UTF-16LE");
    std::string ignored;
    converter.convert(bytes, ignored);
    return converter.isOpen() && bytes.size() <= (isWhole ? 0 : 3);
}

/// Latin text in UTF-16 has a NUL in nearly every other byte, and none in between.
std::optional<TextEncoding> unmarkedUtf16(std::string_view head, bool isWhole)
{
    std::array<size_t, 2> nuls = {};
    size_t controls = 0;
    for (size_t place = 0; place < head.size(); ++place) {
        nuls.at(place % 2) += head[place] == '\0' ? 1 : 0;
        controls += head[place] > 0 && head[place] < '\t' ? 1 : 0;
    }
    const std::string name = nuls[0] == 0 ? "UTF-16LE" : "UTF-16BE";
    const bool fits = head.size() >= 8 && std::ranges::min(nuls) == 0 && std::ranges::max(nuls) > head.size() * 2 / 5
                      && controls <= head.size() / 50;
    return fits && isValidIn(name, head, isWhole) ? std::optional(TextEncoding{name}) : std::nullopt;
}

std::string guessLegacyEncoding(std::string_view head)
{
    const std::unique_ptr<uchardet, decltype(&uchardet_delete)> detector(uchardet_new(), uchardet_delete);
    uchardet_handle_data(detector.get(), head.data(), head.size());
    uchardet_data_end(detector.get());
    return uchardet_get_charset(detector.get());
}

} // namespace

std::optional<TextEncoding> TextEncoding::detect(std::string_view head, bool isWhole)
{
    // The longer mark of UTF-32 begins as that of UTF-16 does.
    constexpr std::array<std::pair<const char *, std::string_view>, 5> marks = {{{"UTF-32LE", "\xff\xfe\0\0"sv},
                                                                                 {"UTF-32BE", "\0\0\xfe\xff"sv},
                                                                                 {"UTF-16LE", "\xff\xfe"},
                                                                                 {"UTF-16BE", "\xfe\xff"},
                                                                                 {"UTF-8", "\xef\xbb\xbf"}}};
    for (const auto &[name, mark] : marks) {
        if (head.starts_with(mark))
            return TextEncoding{name, std::string(mark)};
    }
    if (contains(head, "\0"sv))
        return unmarkedUtf16(head, isWhole);
    if (isValidIn("UTF-8", head, isWhole))
        return TextEncoding();

    const auto isOddControl = [](unsigned char c) { return c < ' ' && !contains("\t\n\r\f\033", std::string(1, c)); };
    if (std::ranges::count_if(head, isOddControl) > std::ssize(head) / 20)
        return std::nullopt;
    const std::string guess = guessLegacyEncoding(head.substr(0, 65536));
    if (guess == "UTF-8" || (!guess.empty() && !guess.starts_with("UTF") && isValidIn(guess, head, isWhole)))
        return TextEncoding{guess};
    return TextEncoding{isValidIn("WINDOWS-1252", head, true) ? "WINDOWS-1252" : "ISO-8859-1"};
}

std::string TextEncoding::decode(std::string_view bytes) const
{
    if (bytes.starts_with(byteOrderMark))
        bytes.remove_prefix(byteOrderMark.size());
    Converter converter(name, "UTF-8");
    const size_t unit = lineFeed().size();
    std::string text;
    for (converter.convert(bytes, text); !bytes.empty(); converter.convert(bytes, text)) {
        text += "\ufffd";
        bytes.remove_prefix(std::min(unit, bytes.size()));
    }
    return text;
}

Result<std::string> TextEncoding::encode(std::string_view text) const
{
    std::string bytes = byteOrderMark;
    std::string_view rest = text;
    Converter("UTF-8", name).convert(rest, bytes);
    if (rest.empty())
        return bytes;
    const auto *end = std::find_if(rest.begin() + 1, rest.end(), [](char c) { return (c & 0xc0) != 0x80; });
    return fail(ErrorKind::Invalid,
                fmt::format("The file is in {}, which has no “{}” (line {}).", name, printable({rest.begin(), end}),
                            1 + std::count(text.begin(), rest.begin(), '\n')));
}

std::string TextEncoding::lineFeed() const
{
    const size_t width = name.starts_with("UTF-32") ? 4 : name.starts_with("UTF-16") ? 2 : 1;
    std::string bytes(width, '\0');
    (name.ends_with("BE") ? bytes.back() : bytes.front()) = '\n';
    return bytes;
}

std::string TextEncoding::title() const
{
    return name + (byteOrderMark.empty() ? "" : " with BOM");
}

} // namespace sandpiper
