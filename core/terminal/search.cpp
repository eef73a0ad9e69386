#include "core/terminal/search.h"

#include "core/terminal/unicode.h"

#include <algorithm>
#include <deque>

namespace sandpiper::terminal {
namespace {

/// The characters of some rows, without breaks where they wrap, and the cell of each.
struct Passage
{
    std::u32string characters;
    std::vector<TextPoint> cells;

    void append(const Screen &screen, std::int64_t number)
    {
        const Line &line = screen.line(number);
        for (int column = 0; column < line.length(); ++column) {
            const Cell cell = line.at(column);
            if (cell.isCluster())
                characters += line.characters(column);
            else if (cell.width > 0)
                characters += cell.content;
            while (cells.size() < characters.size())
                cells.push_back({number, column});
        }
    }

    void keepLast(std::size_t count)
    {
        const std::size_t dropped = characters.size() - std::min(count, characters.size());
        characters.erase(0, dropped);
        cells.erase(cells.begin(), cells.begin() + dropped);
    }

    TextRange range(const Screen &screen, std::size_t first, std::size_t end) const
    {
        const auto [line, column] = cells[end - 1];
        return {cells[first], {line, column + static_cast<int>(screen.line(line).at(column).width)}};
    }
};

/// Enough rows on either side for the longest address on a narrow screen, though not a whole scrollback of one line.
Passage passageAround(const Screen &screen, std::int64_t number)
{
    constexpr int reach = 50;
    std::int64_t first = number;
    while (first > std::max(screen.firstLine(), number - reach) && screen.line(first - 1).isWrapped())
        --first;
    Passage passage;
    for (std::int64_t line = first; line < std::min(screen.endLine(), number + reach); ++line) {
        passage.append(screen, line);
        if (!screen.line(line).isWrapped())
            break;
    }
    return passage;
}

/// Returns the address without the punctuation of the sentence around it.
std::u32string_view withoutClosingMarks(std::u32string_view address)
{
    const auto isUnopened = [&address](char32_t opening, char32_t closing) {
        return address.back() == closing && std::ranges::count(address, opening) < std::ranges::count(address, closing);
    };
    while (!address.empty()
           && (std::u32string_view(U".,;:!?'").find(address.back()) != std::string_view::npos || isUnopened('(', ')')
               || isUnopened('[', ']')))
        address.remove_suffix(1);
    return address;
}

std::string percentEncoded(std::u32string_view address)
{
    constexpr std::string_view digits = "0123456789ABCDEF";
    std::string bytes;
    for (const char32_t character : address)
        appendUtf8(bytes, character);
    std::string encoded;
    for (const unsigned char byte : bytes)
        encoded += byte < 0x80 ? std::string(1, byte) : std::string{'%', digits[byte >> 4], digits[byte & 15]};
    return encoded;
}

bool canBeInAddress(char32_t character)
{
    if (character > U'~')
        return isAlphanumeric(character);
    return character > U' ' && std::u32string_view(U"\"<>`").find(character) == std::u32string::npos;
}

} // namespace

std::vector<TextRange> findText(const Screen &screen, std::u32string_view text)
{
    const bool ignoresCase = std::ranges::all_of(text, [](char32_t letter) { return lowerCase(letter) == letter; });
    std::deque<TextRange> matches;
    Passage passage;
    for (std::int64_t number = screen.firstLine(); number < screen.endLine() && !text.empty(); ++number) {
        const auto carried = static_cast<std::ptrdiff_t>(passage.characters.size());
        passage.append(screen, number);
        std::u32string &characters = passage.characters;
        if (ignoresCase)
            std::transform(characters.begin() + carried, characters.end(), characters.begin() + carried, lowerCase);

        std::size_t next = 0;
        for (std::size_t found = 0; (found = characters.find(text, next)) != std::u32string::npos;) {
            next = found + text.size();
            matches.push_back(passage.range(screen, found, next));
            if (matches.size() > maxMatches)
                matches.pop_front();
        }
        // What could be the start of a match that ends on the next row.
        passage.keepLast(screen.line(number).isWrapped() ? std::min(text.size() - 1, characters.size() - next) : 0);
    }
    return {matches.begin(), matches.end()};
}

std::optional<WebLink> linkAt(const Screen &screen, TextPoint cell)
{
    if (cell.line < screen.firstLine() || cell.line >= screen.endLine()
        || cell.column >= screen.line(cell.line).length())
        return std::nullopt;
    const Passage passage = passageAround(screen, cell.line);
    const std::size_t here = std::ranges::upper_bound(passage.cells, cell) - passage.cells.begin() - 1;
    const auto linkOf = [&](std::size_t place) {
        return screen.line(passage.cells[place].line).linkAt(passage.cells[place].column);
    };
    const std::string_view attached = screen.linkTargets().find(linkOf(here));
    const auto belongs = [&](std::size_t place) {
        return attached.empty() ? canBeInAddress(passage.characters[place]) : linkOf(place) == linkOf(here);
    };
    std::size_t first = here;
    std::size_t end = here;
    while (end < passage.cells.size() && belongs(end))
        ++end;
    while (end > here && first > 0 && belongs(first - 1))
        --first;
    if (!attached.empty())
        return WebLink{passage.range(screen, first, end), std::string(attached)};

    const std::u32string_view word = std::u32string_view(passage.characters).substr(first, end - first);
    const std::size_t start = std::min({word.find(U"http://"), word.find(U"https://"), word.size()});
    const std::u32string_view written = withoutClosingMarks(word.substr(start));
    const std::string target = percentEncoded(written);
    first += start;
    if (!isWebAddress(target) || here < first || here >= first + written.size())
        return std::nullopt;
    return WebLink{passage.range(screen, first, first + written.size()), target};
}

} // namespace sandpiper::terminal
