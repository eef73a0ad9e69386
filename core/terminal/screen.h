#pragma once

#include "core/terminal/grid.h"
#include "core/terminal/position.h"
#include "core/terminal/scrollback.h"

#include <array>
#include <bitset>

namespace sandpiper::terminal {

/// Where and how the next character is written: all that "save cursor" saves.
struct Cursor
{
    Position position;
    Style style;
    /// The last column has just been written, and the next character starts a new line.
    bool waitsToWrap = false;
    /// Rows are addressed from the top of the scroll region.
    bool originMode = false;
    /// Whether G0 and G1 hold the line-drawing set, and which of the two is in use.
    std::array<bool, 2> lineDrawing{};
    int characterSet = 0;
};

/// The primary and alternate grids, the scrollback and the cursor, with the edits that escape sequences ask for.
/// Every count and coordinate is clamped to the grid, so no edit costs more than one screenful.
class Screen
{
public:
    /// Two columns are needed to hold a wide character.
    static constexpr int minColumns = 2;
    static constexpr int maxColumns = 1000;
    static constexpr int maxRows = 500;

    enum class Extent : std::uint8_t { ToEnd, ToStart, All };

    Screen(int columns, int rows, int scrollbackLimit);

    int columns() const { return m_grid.columns(); }
    int rows() const { return m_grid.rows(); }
    const Grid &grid() const { return m_grid; }
    const Scrollback &scrollback() const { return m_scrollback; }
    const Cursor &cursor() const { return m_cursor; }
    const LinkTargets &linkTargets() const { return m_linkTargets; }
    /// Returns the cursor as a program addresses it, which depends on the origin mode.
    Position addressedPosition() const;
    bool isAlternate() const { return m_alternate; }
    bool autoWraps() const { return m_autoWrap; }
    bool joinsGraphemeClusters() const { return m_graphemeClusters; }
    bool inserts() const { return m_insertMode; }
    /// Returns the region's first row, and the one after its last.
    std::pair<int, int> scrollRegion() const { return {m_regionTop, m_regionEnd}; }
    const Cursor &savedCursor() const { return m_savedCursors[m_alternate ? 1 : 0]; }
    /// These two are the primary screen's, even while the alternate one hides it.
    const Grid &primaryGrid() const { return m_alternate ? m_hiddenGrid : m_grid; }
    const Cursor &primaryCursor() const { return m_alternate ? m_primaryCursor : m_cursor; }

    /// These treat the scrollback and the screen as one run of numbered lines. The alternate screen shows no
    /// scrollback.
    std::int64_t firstLine() const { return m_alternate ? topLine() : m_scrollback.firstNumber(); }
    std::int64_t topLine() const { return m_scrollback.endNumber(); }
    std::int64_t endLine() const { return topLine() + rows(); }
    const Line &line(std::int64_t number) const;

    void resize(int columns, int rows);
    void setScrollbackLimit(int lines) { m_scrollback.setLimit(lines); }
    void clearDamage() { m_grid.clearDamage(); }

    void printAscii(std::string_view text);
    void print(char32_t character);
    void repeatLastCharacter(int count);
    Style &pen() { return m_cursor.style; }
    /// Links the text that is printed from here on to `target`, or to nothing if that is not a web address.
    void setLink(std::string_view target) { m_link = m_linkTargets.add(target); }
    void designateCharacterSet(int slot, bool lineDrawing) { m_cursor.lineDrawing[slot] = lineDrawing; }
    void selectCharacterSet(int slot) { m_cursor.characterSet = slot; }

    void moveTo(int addressedRow, int column);
    void moveToColumn(int column);
    /// Moves down, or up if negative, stopping at the edge of the scroll region.
    void moveRows(int count);
    /// Moves by tab stops, backwards if negative.
    void tab(int count);
    void lineFeed();
    void reverseLineFeed();
    void saveCursor();
    void restoreCursor();

    void eraseInLine(Extent extent);
    void eraseInDisplay(Extent extent);
    void eraseScrollback() { m_scrollback.clear(); }
    void eraseCharacters(int count);
    void insertCharacters(int count);
    void deleteCharacters(int count);
    void insertLines(int count);
    void deleteLines(int count);
    void scrollUp(int count);
    void scrollDown(int count);
    void fillWithAlignmentPattern();

    void setScrollRegion(int top, int end);
    void setTabStop(bool set) { m_tabStops[m_cursor.position.column] = set; }
    void clearTabStops() { m_tabStops.reset(); }
    void resetTabStops();
    void setOriginMode(bool on);
    void setAutoWrap(bool on) { m_autoWrap = on; }
    void setInsertMode(bool on) { m_insertMode = on; }
    /// Sets whether a whole grapheme cluster shares its cells, instead of each code point having its own width.
    void setGraphemeClusters(bool on) { m_graphemeClusters = on; }
    void setAlternate(bool on);
    /// Leaves the alternate screen, and prints what was on it below the primary one's cursor.
    void keepAlternateText();
    /// Resets the modes, pen, character sets and scroll region. The text and the cursor stay where they are.
    void softReset();

private:
    Line &cursorLine() { return m_grid.edit(m_cursor.position.row); }
    Style blankStyle() const;
    bool isInScrollRegion() const;
    bool joinCluster(char32_t character);
    void makeRoom(int width);
    void advance(int width);
    void place(int row, int column);
    void resizePrimary(Grid &grid, Cursor &cursor, int columns, int rows);

    Grid m_grid;
    Grid m_hiddenGrid;
    Scrollback m_scrollback;
    Cursor m_cursor;
    /// One each for the primary and the alternate screen.
    std::array<Cursor, 2> m_savedCursors;
    /// Where the primary screen was left, which is what a resize keeps in view while it is hidden.
    Cursor m_primaryCursor;
    std::bitset<maxColumns> m_tabStops;
    int m_regionTop = 0;
    int m_regionEnd;
    char32_t m_lastCharacter = 0;
    LinkTargets m_linkTargets;
    LinkId m_link = 0;
    bool m_alternate = false;
    bool m_autoWrap = true;
    bool m_insertMode = false;
    bool m_graphemeClusters = false;
};

} // namespace sandpiper::terminal
