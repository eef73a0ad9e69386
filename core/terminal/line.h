#pragma once

#include "core/terminal/link_targets.h"
#include "core/terminal/style.h"

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace sandpiper::terminal {

struct Cell
{
    /// Cell contents from this value up are not code points, but numbers of clusters in the cell's line.
    static constexpr char32_t firstCluster = 0x110000;

    char32_t content : 22 = U' ';
    /// 2 for a wide character, and 0 for the cell that its right half covers.
    std::uint32_t width : 2 = 1;
    /// Numbers the links of the cell's line, from one.
    std::uint32_t link : 8 = 0;
    Style style;

    bool isCluster() const { return content >= firstCluster; }
    bool operator==(const Cell &) const = default;
};

static_assert(sizeof(Cell) == 12, "10,000 lines of 120 columns must fit in 16 MiB");

/// One row of cells. Those beyond length() are plain blanks and are not stored, so short lines are cheap to clear. No
/// edit leaves half of a wide character behind.
class Line
{
public:
    /// The code points that one cell keeps: a character and its marks, or the longest joined emoji. More are dropped.
    static constexpr std::size_t maxClusterLength = 10;

    int length() const { return static_cast<int>(m_cells.size()); }
    /// Returns the length without trailing spaces, whatever their style.
    int textLength() const;
    Cell at(int column) const { return column < length() ? m_cells[column] : Cell{}; }
    /// Returns the character in a cell with its marks; empty for the right half of a wide character.
    std::u32string characters(int column) const;
    /// Returns the columns from `first` up to `end`, as UTF-8.
    std::string text(int first, int end) const;

    LinkId linkAt(int column) const;

    /// Returns whether the text ran over the right edge and continues on the next line.
    bool isWrapped() const { return m_wrapped; }
    void setWrapped(bool wrapped) { m_wrapped = wrapped; }

    /// Sets aside exactly one row of storage, where growing on demand would take up to twice as much.
    void reserve(int columns) { m_cells.reserve(columns); }
    void clear();
    void truncate(int end);

    void writeAscii(int column, std::string_view text, Style style);
    void write(int column, char32_t character, int width, Style style);
    void addMark(int column, char32_t mark);
    /// Attaches a link to cells that have just been written.
    void setLink(int first, int end, LinkId link);
    /// Appends a character of another line, with both halves if it is wide.
    void appendFrom(const Line &source, int column);

    void erase(int first, int end, Style style);
    void insertBlanks(int column, int count, int columns, Style style);
    void remove(int column, int count, int columns, Style style);

private:
    /// Padded with zeros.
    using Cluster = std::array<char32_t, maxClusterLength>;

    void extendTo(int end);
    void breakWideCharacterAt(int column);
    Cell *overwrite(int first, int end);
    char32_t storeCluster(const Cluster &cluster);
    std::uint8_t storeLink(LinkId link);

    std::vector<Cell> m_cells;
    std::vector<Cluster> m_clusters;
    std::vector<LinkId> m_links;
    bool m_wrapped = false;
};

} // namespace sandpiper::terminal
