#pragma once

#include "core/terminal/screen.h"

#include <compare>
#include <cstdint>
#include <string>

namespace sandpiper::terminal {

/// A place in the scrollback or on the screen. It stays with its text while that scrolls.
struct TextPoint
{
    std::int64_t line = 0;
    int column = 0;

    auto operator<=>(const TextPoint &) const = default;
};

/// The cells from `start` up to `end`, in reading order.
struct TextRange
{
    TextPoint start;
    TextPoint end;

    bool isEmpty() const { return start >= end; }
    bool operator==(const TextRange &) const = default;
};

enum class SelectionUnit : std::uint8_t { Character, Word, Line };

/// Returns the range that a drag between two points selects. For characters the points are the edges between cells; for
/// words and lines, which both carry on across a wrap, they are cells.
TextRange selectBetween(const Screen &screen, TextPoint anchor, TextPoint pointer, SelectionUnit unit);

TextRange wholeText(const Screen &screen);

/// Returns the part of a range that still exists, as UTF-8. Wrapped lines are joined, and the others lose trailing
/// blanks.
std::string textIn(const Screen &screen, TextRange range);

/// These return the whole text, and only the screen's, without blank lines at the end. Each line ends in a line feed.
std::string plainTextOf(const Screen &screen);
std::string visibleTextOf(const Screen &screen);

} // namespace sandpiper::terminal
