#include "core/terminal/reflow.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace sandpiper::terminal {
namespace {

/// Collects lines at a new width. It keeps only the last `capacity`, as narrowing can multiply their number.
class Rewrapper
{
public:
    Rewrapper(int columns, int capacity)
        : m_columns(columns)
        , m_capacity(capacity)
    {}

    /// Rows are counted from the first that was added, kept or not.
    int endRow() const { return m_dropped + static_cast<int>(m_lines.size()); }
    int firstRow() const { return m_dropped; }
    int nextRow() const { return m_continues ? endRow() - 1 : endRow(); }
    Position cursor() const { return m_cursor; }
    std::deque<Line> &lines() { return m_lines; }

    void add(Line line, std::optional<int> cursorColumn)
    {
        const bool wrapped = line.isWrapped();
        if (!wrapped && (m_continues || line.length() > m_columns))
            line.truncate(line.textLength());
        const int length = std::max(line.length(), cursorColumn.value_or(0));

        if (!m_continues && !wrapped && length <= m_columns) {
            push(std::move(line));
            if (cursorColumn)
                m_cursor = {endRow() - 1, *cursorColumn};
            return;
        }
        if (!m_continues)
            pushBlank();
        for (int column = 0; column < length; ++column) {
            append(line, column);
            if (cursorColumn == column)
                m_cursor = {endRow() - 1, m_lines.back().length() - (line.at(column).width == 2 ? 2 : 1)};
        }
        if (cursorColumn == length)
            m_cursor = {endRow() - 1, m_lines.back().length()};
        m_continues = wrapped;
    }

private:
    void append(const Line &source, int column)
    {
        const int width = source.at(column).width;
        if (width == 0)
            return;
        if (m_lines.back().length() + width > m_columns) {
            m_lines.back().setWrapped(true);
            pushBlank();
        }
        m_lines.back().appendFrom(source, column);
    }

    void pushBlank()
    {
        push({});
        m_lines.back().reserve(m_columns);
    }

    void push(Line line)
    {
        m_lines.push_back(std::move(line));
        if (std::ssize(m_lines) > m_capacity) {
            m_lines.pop_front();
            ++m_dropped;
        }
    }

    int m_columns;
    int m_capacity;
    std::deque<Line> m_lines;
    int m_dropped = 0;
    bool m_continues = false;
    Position m_cursor;
};

int rowsInUse(const Grid &grid, int cursorRow)
{
    int rows = grid.rows();
    while (rows > cursorRow + 1 && grid.line(rows - 1).textLength() == 0)
        --rows;
    return rows;
}

} // namespace

Position reflow(Grid &grid, Scrollback &scrollback, Position cursor, int columns, int rows)
{
    const int usedRows = rowsInUse(grid, cursor.row);
    const bool wasFull = usedRows == grid.rows();

    // The margin is for the one old line that may run on below the last row.
    Rewrapper rewrapper(columns, scrollback.limit() + rows + grid.columns());
    for (std::deque<Line> history = scrollback.takeAll(); !history.empty(); history.pop_front())
        rewrapper.add(std::move(history.front()), std::nullopt);

    const int oldTop = rewrapper.nextRow();
    for (int row = 0; row < usedRows; ++row) {
        if (row > cursor.row && rewrapper.endRow() > rewrapper.cursor().row + rows)
            break;
        rewrapper.add(std::move(grid.edit(row)), row == cursor.row ? std::optional(cursor.column) : std::nullopt);
    }
    cursor = rewrapper.cursor();

    // A full screen draws on the scrollback to stay full. A cleared one must not bring back what was cleared away.
    int top = std::max(rewrapper.endRow() - rows, wasFull ? 0 : oldTop);
    top = std::max(std::min(top, cursor.row), rewrapper.firstRow());

    std::deque<Line> &lines = rewrapper.lines();
    for (int row = rewrapper.firstRow(); row < top; ++row) {
        scrollback.push(lines.front());
        lines.pop_front();
    }
    grid = Grid(columns, rows, std::move(lines));
    return {cursor.row - top, cursor.column};
}

} // namespace sandpiper::terminal
