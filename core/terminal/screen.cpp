#include "core/terminal/screen.h"

#include "core/terminal/reflow.h"
#include "core/terminal/unicode.h"

#include <algorithm>
#include <utility>

namespace sandpiper::terminal {

Screen::Screen(int columns, int rows, int scrollbackLimit)
    : m_grid(std::clamp(columns, minColumns, maxColumns), std::clamp(rows, 1, maxRows))
    , m_hiddenGrid(m_grid.columns(), m_grid.rows())
    , m_scrollback(scrollbackLimit)
    , m_regionEnd(m_grid.rows())
{
    resetTabStops();
}

Position Screen::addressedPosition() const
{
    const int origin = m_cursor.originMode ? m_regionTop : 0;
    return {std::max(m_cursor.position.row - origin, 0), m_cursor.position.column};
}

const Line &Screen::line(std::int64_t number) const
{
    return number < topLine() ? m_scrollback.line(number) : m_grid.line(static_cast<int>(number - topLine()));
}

void Screen::resize(int columns, int rows)
{
    columns = std::clamp(columns, minColumns, maxColumns);
    rows = std::clamp(rows, 1, maxRows);
    if (columns == m_grid.columns() && rows == m_grid.rows())
        return;

    if (m_alternate) {
        // Full-screen programs redraw after a resize, so their screen is only cropped.
        resizePrimary(m_hiddenGrid, m_primaryCursor, columns, rows);
        m_grid = Grid(columns, rows, std::move(m_grid).takeLines());
        place(m_cursor.position.row, m_cursor.position.column);
    } else {
        resizePrimary(m_grid, m_cursor, columns, rows);
        m_hiddenGrid = Grid(columns, rows);
    }
    m_regionTop = 0;
    m_regionEnd = rows;
}

void Screen::resizePrimary(Grid &grid, Cursor &cursor, int columns, int rows)
{
    const Position before = cursor.position;
    const Position after =
        reflow(grid, m_scrollback, {before.row, before.column + (cursor.waitsToWrap ? 1 : 0)}, columns, rows);
    cursor.position = {after.row, std::min(after.column, columns - 1)};
    cursor.waitsToWrap = after.column == columns;

    Cursor &saved = m_savedCursors[0];
    if (saved.position == before) {
        saved.position = cursor.position;
        saved.waitsToWrap = cursor.waitsToWrap;
    }
}

void Screen::printAscii(std::string_view text)
{
    const bool lineDrawing = m_cursor.lineDrawing[m_cursor.characterSet];
    if (lineDrawing || m_insertMode) {
        for (const char byte : text)
            print(lineDrawing ? lineDrawingCharacter(byte) : static_cast<char32_t>(byte));
        return;
    }
    while (!text.empty()) {
        makeRoom(1);
        const std::string_view run = text.substr(0, columns() - m_cursor.position.column);
        cursorLine().writeAscii(m_cursor.position.column, run, m_cursor.style);
        advance(static_cast<int>(run.size()));
        m_lastCharacter = static_cast<unsigned char>(run.back());
        text.remove_prefix(run.size());
    }
}

void Screen::print(char32_t character)
{
    if (m_graphemeClusters && joinCluster(character))
        return;
    const int width = characterWidth(character);
    if (width == 0) {
        const int column = m_cursor.position.column - (m_cursor.waitsToWrap ? 0 : 1);
        if (column >= 0)
            cursorLine().addMark(column, character);
        return;
    }
    makeRoom(width);
    if (m_insertMode)
        insertCharacters(width);
    cursorLine().write(m_cursor.position.column, character, width, m_cursor.style);
    advance(width);
    m_lastCharacter = character;
}

/// Adds a character to the cell before the cursor, if it continues that cell's cluster.
bool Screen::joinCluster(char32_t character)
{
    const Line &line = m_grid.line(m_cursor.position.row);
    int column = m_cursor.position.column - (m_cursor.waitsToWrap ? 0 : 1);
    // ASCII usually comes through printAscii(), and must be treated alike when it does not.
    if (column < 0 || character < 0x80)
        return false;
    column -= line.at(column).width == 0 ? 1 : 0;
    const std::u32string cluster = line.characters(column);
    if (!continuesCluster(cluster, character))
        return false;
    if (line.at(column).width == 1 && makesEmoji(cluster.front(), character)) {
        const Style style = line.at(column).style;
        moveToColumn(column);
        makeRoom(2);
        column = m_cursor.position.column;
        if (m_insertMode)
            insertCharacters(1);
        cursorLine().write(column, cluster.front(), 2, style);
        for (const char32_t mark : cluster.substr(1))
            cursorLine().addMark(column, mark);
        advance(2);
    }
    cursorLine().addMark(column, character);
    return true;
}

void Screen::repeatLastCharacter(int count)
{
    if (m_lastCharacter == 0)
        return;
    // Programs repeat within one row. More would let a few bytes cost hundreds of lines.
    for (int left = std::min(count, columns()); left > 0; --left)
        print(m_lastCharacter);
}

void Screen::makeRoom(int width)
{
    if (!m_cursor.waitsToWrap && m_cursor.position.column + width <= columns())
        return;
    if (!m_autoWrap) {
        moveToColumn(columns() - width);
        return;
    }
    // The column that a wide character skips is no part of the text, and must not become a space when it reflows.
    if (!m_cursor.waitsToWrap)
        cursorLine().truncate(m_cursor.position.column);
    cursorLine().setWrapped(true);
    moveToColumn(0);
    lineFeed();
}

void Screen::advance(int width)
{
    const int next = m_cursor.position.column + width;
    if (m_link != 0)
        cursorLine().setLink(m_cursor.position.column, next, m_link);
    m_cursor.position.column = std::min(next, columns() - 1);
    m_cursor.waitsToWrap = next >= columns();
}

void Screen::place(int row, int column)
{
    m_cursor.position = {std::clamp(row, 0, rows() - 1), std::clamp(column, 0, columns() - 1)};
    m_cursor.waitsToWrap = false;
}

void Screen::moveTo(int addressedRow, int column)
{
    place(m_cursor.originMode ? std::min(m_regionTop + addressedRow, m_regionEnd - 1) : addressedRow, column);
}

void Screen::moveToColumn(int column)
{
    place(m_cursor.position.row, column);
}

void Screen::moveRows(int count)
{
    const auto [row, column] = m_cursor.position;
    const int top = row >= m_regionTop ? m_regionTop : 0;
    const int end = row < m_regionEnd ? m_regionEnd : rows();
    place(std::clamp(row + count, top, end - 1), column);
}

void Screen::tab(int count)
{
    const int step = count > 0 ? 1 : -1;
    const int edge = count > 0 ? columns() - 1 : 0;
    int column = m_cursor.position.column;
    while (count != 0 && column != edge) {
        column += step;
        if (m_tabStops[column])
            count -= step;
    }
    if (column != m_cursor.position.column)
        moveToColumn(column);
}

void Screen::lineFeed()
{
    m_cursor.waitsToWrap = false;
    if (m_cursor.position.row == m_regionEnd - 1)
        scrollUp(1);
    else
        moveRows(1);
}

void Screen::reverseLineFeed()
{
    m_cursor.waitsToWrap = false;
    if (m_cursor.position.row == m_regionTop)
        scrollDown(1);
    else
        moveRows(-1);
}

void Screen::saveCursor()
{
    m_savedCursors[m_alternate ? 1 : 0] = m_cursor;
}

void Screen::restoreCursor()
{
    const Cursor &saved = savedCursor();
    m_cursor = saved;
    place(saved.position.row, saved.position.column);
    m_cursor.waitsToWrap = saved.waitsToWrap && saved.position.column == columns() - 1;
}

/// Erased cells take the background of the pen and nothing else of it.
Style Screen::blankStyle() const
{
    Style style;
    style.background = m_cursor.style.background;
    return style;
}

void Screen::eraseInLine(Extent extent)
{
    const int first = extent == Extent::ToEnd ? m_cursor.position.column : 0;
    const int end = extent == Extent::ToStart ? m_cursor.position.column + 1 : columns();
    cursorLine().erase(first, end, blankStyle());
    if (end == columns())
        cursorLine().setWrapped(false);
    m_cursor.waitsToWrap = false;
}

void Screen::eraseInDisplay(Extent extent)
{
    eraseInLine(extent);
    if (extent != Extent::ToEnd)
        m_grid.clear(0, m_cursor.position.row, blankStyle());
    if (extent != Extent::ToStart)
        m_grid.clear(m_cursor.position.row + 1, rows(), blankStyle());
}

void Screen::eraseCharacters(int count)
{
    const int column = m_cursor.position.column;
    cursorLine().erase(column, std::min(column + count, columns()), blankStyle());
    m_cursor.waitsToWrap = false;
}

void Screen::insertCharacters(int count)
{
    cursorLine().insertBlanks(m_cursor.position.column, count, columns(), blankStyle());
    m_cursor.waitsToWrap = false;
}

void Screen::deleteCharacters(int count)
{
    cursorLine().remove(m_cursor.position.column, count, columns(), blankStyle());
    m_cursor.waitsToWrap = false;
}

bool Screen::isInScrollRegion() const
{
    return m_cursor.position.row >= m_regionTop && m_cursor.position.row < m_regionEnd;
}

void Screen::insertLines(int count)
{
    if (!isInScrollRegion())
        return;
    m_grid.scrollDown(m_cursor.position.row, m_regionEnd, count, blankStyle());
    moveToColumn(0);
}

void Screen::deleteLines(int count)
{
    if (!isInScrollRegion())
        return;
    m_grid.scrollUp(m_cursor.position.row, m_regionEnd, count, blankStyle(), nullptr);
    moveToColumn(0);
}

void Screen::scrollUp(int count)
{
    const bool keepsHistory = !m_alternate && m_regionTop == 0;
    m_grid.scrollUp(m_regionTop, m_regionEnd, count, blankStyle(), keepsHistory ? &m_scrollback : nullptr);
}

void Screen::scrollDown(int count)
{
    m_grid.scrollDown(m_regionTop, m_regionEnd, count, blankStyle());
}

void Screen::fillWithAlignmentPattern()
{
    const std::string pattern(columns(), 'E');
    m_grid.clear(0, rows(), {});
    for (int row = 0; row < rows(); ++row)
        m_grid.edit(row).writeAscii(0, pattern, {});
    m_regionTop = 0;
    m_regionEnd = rows();
    moveTo(0, 0);
}

void Screen::setScrollRegion(int top, int end)
{
    end = std::min(end, rows());
    if (end - top < 2)
        return;
    m_regionTop = top;
    m_regionEnd = end;
    moveTo(0, 0);
}

void Screen::resetTabStops()
{
    m_tabStops.reset();
    for (int column = 0; column < maxColumns; column += 8)
        m_tabStops.set(column);
}

void Screen::setOriginMode(bool on)
{
    m_cursor.originMode = on;
    moveTo(0, 0);
}

void Screen::setAlternate(bool on)
{
    if (on == m_alternate)
        return;
    m_alternate = on;
    std::swap(m_grid, m_hiddenGrid);
    if (on) {
        m_primaryCursor = m_cursor;
        m_grid.clear(0, rows(), {});
    } else {
        m_cursor.position = m_primaryCursor.position;
        m_cursor.waitsToWrap = m_primaryCursor.waitsToWrap;
    }
    m_grid.damageAll();
}

void Screen::keepAlternateText()
{
    if (!m_alternate)
        return;
    setAlternate(false);
    softReset();
    int end = rows();
    while (end > 0 && m_hiddenGrid.line(end - 1).textLength() == 0)
        --end;
    for (int row = 0; row < end; ++row) {
        if (row > 0 || cursorLine().length() > 0)
            lineFeed();
        cursorLine() = m_hiddenGrid.line(row);
    }
    moveToColumn(cursorLine().length());
}

void Screen::softReset()
{
    m_cursor = {.position = m_cursor.position, .waitsToWrap = m_cursor.waitsToWrap};
    m_savedCursors[m_alternate ? 1 : 0] = {};
    m_regionTop = 0;
    m_regionEnd = rows();
    m_lastCharacter = 0;
    m_link = 0;
    m_autoWrap = true;
    m_insertMode = false;
}

} // namespace sandpiper::terminal
