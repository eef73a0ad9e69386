#pragma once

#include "core/terminal/line.h"

#include <cstdint>
#include <deque>
#include <vector>

namespace sandpiper::terminal {

class Scrollback;

/// The visible rows, and which of them have changed since they were last painted.
class Grid
{
public:
    /// Starts with as much of `lines` as fits, and blank rows below.
    Grid(int columns, int rows, std::deque<Line> lines = {});

    int columns() const { return m_columns; }
    int rows() const { return static_cast<int>(m_order.size()); }
    const Line &line(int row) const { return m_lines[m_order[row]]; }
    /// Returns a row to change, and marks it as damaged.
    Line &edit(int row);

    /// These take a range of rows from `top` up to `end`. Blank rows get the style `fill`.
    void clear(int top, int end, Style fill);
    void scrollUp(int top, int end, int count, Style fill, Scrollback *scrollback);
    void scrollDown(int top, int end, int count, Style fill);

    /// Moves every row out, for building a grid of another size.
    std::deque<Line> takeLines() &&;

    bool isDamaged(int row) const { return m_damaged[row] != 0; }
    void damageAll();
    void clearDamage();

private:
    void rotate(int top, int newTop, int end);

    int m_columns;
    std::vector<Line> m_lines;
    /// Where each row is in m_lines, so that scrolling moves small numbers and no lines.
    std::vector<int> m_order;
    std::vector<std::uint8_t> m_damaged;
};

} // namespace sandpiper::terminal
