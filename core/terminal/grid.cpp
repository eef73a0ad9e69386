#include "core/terminal/grid.h"

#include "core/terminal/scrollback.h"

#include <algorithm>
#include <numeric>

namespace sandpiper::terminal {

Grid::Grid(int columns, int rows, std::deque<Line> lines)
    : m_columns(columns)
    , m_order(rows)
    , m_damaged(rows, 1)
{
    lines.resize(rows);
    for (Line &line : lines) {
        line.truncate(columns);
        line.reserve(columns);
        m_lines.push_back(std::move(line));
    }
    std::iota(m_order.begin(), m_order.end(), 0);
}

Line &Grid::edit(int row)
{
    m_damaged[row] = 1;
    return m_lines[m_order[row]];
}

void Grid::clear(int top, int end, Style fill)
{
    for (int row = top; row < end; ++row) {
        Line &cleared = edit(row);
        cleared.clear();
        cleared.reserve(m_columns);
        cleared.erase(0, m_columns, fill);
    }
}

void Grid::scrollUp(int top, int end, int count, Style fill, Scrollback *scrollback)
{
    count = std::min(count, end - top);
    for (int row = top; scrollback && row < top + count; ++row)
        scrollback->push(edit(row));
    rotate(top, top + count, end);
    clear(end - count, end, fill);
}

void Grid::scrollDown(int top, int end, int count, Style fill)
{
    count = std::min(count, end - top);
    rotate(top, end - count, end);
    clear(top, top + count, fill);
}

std::deque<Line> Grid::takeLines() &&
{
    std::deque<Line> lines;
    for (const int index : m_order)
        lines.push_back(std::move(m_lines[index]));
    return lines;
}

void Grid::damageAll()
{
    std::ranges::fill(m_damaged, 1);
}

void Grid::clearDamage()
{
    std::ranges::fill(m_damaged, 0);
}

void Grid::rotate(int top, int newTop, int end)
{
    std::rotate(m_order.begin() + top, m_order.begin() + newTop, m_order.begin() + end);
    std::fill_n(m_damaged.data() + top, end - top, std::uint8_t{1});
}

} // namespace sandpiper::terminal
