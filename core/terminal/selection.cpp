#include "core/terminal/selection.h"

#include "core/terminal/unicode.h"

#include <algorithm>
#include <optional>

namespace sandpiper::terminal {
namespace {

enum class CellClass : std::uint8_t { Blank, Word, Punctuation };

bool isRightHalf(const Screen &screen, TextPoint point)
{
    return screen.line(point.line).at(point.column).width == 0;
}

CellClass classAt(const Screen &screen, TextPoint point)
{
    // With these, a double click takes a whole path, address or option.
    constexpr std::u32string_view wordPunctuation = U"_-./~@%+=?&#:";
    const int column = point.column - (isRightHalf(screen, point) ? 1 : 0);
    const char32_t character = screen.line(point.line).characters(column).front();
    if (character == U' ')
        return CellClass::Blank;
    const bool inWord = isAlphanumeric(character) || wordPunctuation.find(character) != std::u32string_view::npos;
    return inWord ? CellClass::Word : CellClass::Punctuation;
}

bool continuesBelow(const Screen &screen, std::int64_t line)
{
    return line >= screen.firstLine() && line + 1 < screen.endLine() && screen.line(line).isWrapped();
}

std::optional<TextPoint> cellBefore(const Screen &screen, TextPoint point)
{
    if (point.column > 0)
        return TextPoint{point.line, point.column - 1};
    if (continuesBelow(screen, point.line - 1))
        return TextPoint{point.line - 1, std::max(screen.line(point.line - 1).length() - 1, 0)};
    return std::nullopt;
}

std::optional<TextPoint> cellAfter(const Screen &screen, TextPoint point)
{
    const bool wraps = continuesBelow(screen, point.line);
    if (point.column + 1 < (wraps ? screen.line(point.line).length() : screen.columns()))
        return TextPoint{point.line, point.column + 1};
    if (wraps)
        return TextPoint{point.line + 1, 0};
    return std::nullopt;
}

/// Returns the last cell of the word, or of the run of blanks or punctuation, in the direction that `neighbour` walks.
TextPoint wordEdge(const Screen &screen, TextPoint point, decltype(cellAfter) &neighbour)
{
    point.column = std::min(point.column, screen.columns() - 1);
    const CellClass wanted = classAt(screen, point);
    for (auto next = neighbour(screen, point); next && classAt(screen, *next) == wanted;
         next = neighbour(screen, point))
        point = *next;
    return point;
}

TextPoint clampToText(const Screen &screen, TextPoint point)
{
    const TextRange whole = wholeText(screen);
    point.column = std::clamp(point.column, 0, screen.columns());
    return std::clamp(point, whole.start, whole.end);
}

std::string withOneFinalLineFeed(std::string text)
{
    text.erase(text.find_last_not_of(" \n") + 1);
    return text.empty() ? text : text + '\n';
}

} // namespace

TextRange selectBetween(const Screen &screen, TextPoint anchor, TextPoint pointer, SelectionUnit unit)
{
    TextPoint start = clampToText(screen, std::min(anchor, pointer));
    TextPoint end = clampToText(screen, std::max(anchor, pointer));
    if (unit == SelectionUnit::Word) {
        start = wordEdge(screen, start, cellBefore);
        end = wordEdge(screen, end, cellAfter);
        ++end.column;
    } else if (unit == SelectionUnit::Line) {
        while (continuesBelow(screen, start.line - 1))
            --start.line;
        while (continuesBelow(screen, end.line))
            ++end.line;
        start.column = 0;
        end.column = screen.columns();
    } else if (start != end) {
        start.column -= isRightHalf(screen, start) ? 1 : 0;
        end.column += isRightHalf(screen, end) ? 1 : 0;
    }
    return {start, end};
}

TextRange wholeText(const Screen &screen)
{
    return {{screen.firstLine(), 0}, {screen.endLine() - 1, screen.columns()}};
}

std::string textIn(const Screen &screen, TextRange range)
{
    const TextPoint start = clampToText(screen, range.start);
    const TextPoint end = clampToText(screen, range.end);
    std::string text;
    for (std::int64_t number = start.line; number <= end.line; ++number) {
        const Line &line = screen.line(number);
        const int length = line.isWrapped() ? line.length() : line.textLength();
        text += line.text(number == start.line ? start.column : 0,
                          number == end.line ? std::min(end.column, length) : length);
        if (number != end.line && !line.isWrapped())
            text += '\n';
    }
    return text;
}

std::string plainTextOf(const Screen &screen)
{
    return withOneFinalLineFeed(textIn(screen, wholeText(screen)));
}

std::string visibleTextOf(const Screen &screen)
{
    return withOneFinalLineFeed(textIn(screen, {{screen.topLine(), 0}, wholeText(screen).end}));
}

} // namespace sandpiper::terminal
