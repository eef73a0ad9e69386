#include "core/terminal/line.h"

#include "core/terminal/unicode.h"

#include <algorithm>

namespace sandpiper::terminal {

int Line::textLength() const
{
    int end = length();
    while (end > 0 && m_cells[end - 1].content == U' ' && m_cells[end - 1].width == 1)
        --end;
    return end;
}

std::u32string Line::characters(int column) const
{
    const Cell cell = at(column);
    if (cell.width == 0)
        return {};
    if (!cell.isCluster())
        return {cell.content};
    const Cluster &cluster = m_clusters[cell.content - Cell::firstCluster];
    return {cluster.begin(), std::ranges::find(cluster, U'\0')};
}

std::string Line::text(int first, int end) const
{
    std::string result;
    for (int column = first; column < end; ++column) {
        for (const char32_t character : characters(column))
            appendUtf8(result, character);
    }
    return result;
}

LinkId Line::linkAt(int column) const
{
    const unsigned number = at(column).link;
    return number == 0 ? 0 : m_links[number - 1];
}

void Line::clear()
{
    m_cells.clear();
    m_clusters = std::vector<Cluster>();
    m_links.clear();
    m_wrapped = false;
}

void Line::truncate(int end)
{
    if (end >= length())
        return;
    breakWideCharacterAt(end);
    m_cells.erase(m_cells.begin() + end, m_cells.end());
}

void Line::writeAscii(int column, std::string_view text, Style style)
{
    Cell *cell = overwrite(column, column + static_cast<int>(text.size()));
    for (const char character : text)
        *cell++ = {.content = static_cast<unsigned char>(character), .style = style};
}

void Line::write(int column, char32_t character, int width, Style style)
{
    const Cell left{.content = character, .width = static_cast<std::uint32_t>(width), .style = style};
    const Cell right{.width = 0, .style = style};
    // Most text goes onto the end, where there is nothing to blank first.
    if (column == length()) {
        m_cells.push_back(left);
        if (width == 2)
            m_cells.push_back(right);
        return;
    }
    Cell *cells = overwrite(column, column + width);
    cells[0] = left;
    if (width == 2)
        cells[1] = right;
}

void Line::addMark(int column, char32_t mark)
{
    extendTo(column + 1);
    Cell &cell = m_cells[m_cells[column].width == 0 ? column - 1 : column];
    if (!cell.isCluster()) {
        cell.content = storeCluster({cell.content, mark});
        return;
    }
    Cluster &cluster = m_clusters[cell.content - Cell::firstCluster];
    if (cluster.back() == U'\0')
        *std::ranges::find(cluster, U'\0') = mark;
}

void Line::setLink(int first, int end, LinkId link)
{
    const std::uint8_t number = storeLink(link);
    for (int column = first; column < end; ++column)
        m_cells[column].link = number;
}

void Line::appendFrom(const Line &source, int column)
{
    Cell cell = source.at(column);
    if (cell.isCluster())
        cell.content = storeCluster(source.m_clusters[cell.content - Cell::firstCluster]);
    if (cell.link != 0)
        cell.link = storeLink(source.linkAt(column));
    m_cells.push_back(cell);
    if (cell.width == 2)
        m_cells.push_back({.width = 0, .link = cell.link, .style = cell.style});
}

void Line::erase(int first, int end, Style style)
{
    if (end >= length() && style == Style{}) {
        truncate(first);
        return;
    }
    // Fill by doubling, because g++ makes a fill assemble the bit-fields again for every cell.
    Cell *cells = overwrite(first, end);
    const int count = end - first;
    std::fill_n(cells, std::min(count, 1), Cell{.style = style});
    for (int done = 1; done < count; done *= 2)
        std::copy_n(cells, std::min(done, count - done), cells + done);
}

void Line::insertBlanks(int column, int count, int columns, Style style)
{
    count = std::min(count, columns - column);
    truncate(columns - count);
    extendTo(column);
    breakWideCharacterAt(column);
    m_cells.insert(m_cells.begin() + column, count, Cell{.style = style});
}

void Line::remove(int column, int count, int columns, Style style)
{
    count = std::min(count, columns - column);
    overwrite(column, column + count);
    m_cells.erase(m_cells.begin() + column, m_cells.begin() + column + count);
    erase(columns - count, columns, style);
}

void Line::extendTo(int end)
{
    if (end > length())
        m_cells.resize(end);
}

/// Blanks the wide character, if any, that lies across the left edge of a column.
void Line::breakWideCharacterAt(int column)
{
    if (column >= length() || m_cells[column].width != 0)
        return;
    const Cell blank{.style = m_cells[column].style};
    m_cells[column - 1] = blank;
    m_cells[column] = blank;
}

/// Readies a range of cells to be replaced and returns the first.
Cell *Line::overwrite(int first, int end)
{
    breakWideCharacterAt(first);
    breakWideCharacterAt(end);
    extendTo(end);
    return m_cells.data() + first;
}

char32_t Line::storeCluster(const Cluster &cluster)
{
    // Overwritten cells leave their clusters behind. Sweeping once those are the majority bounds memory and time.
    if (m_clusters.size() > 2 * m_cells.size()) {
        std::vector<Cluster> inUse;
        for (Cell &cell : m_cells) {
            if (!cell.isCluster())
                continue;
            inUse.push_back(m_clusters[cell.content - Cell::firstCluster]);
            cell.content = Cell::firstCluster + inUse.size() - 1;
        }
        m_clusters = std::move(inUse);
    }
    m_clusters.push_back(cluster);
    return Cell::firstCluster + m_clusters.size() - 1;
}

std::uint8_t Line::storeLink(LinkId link)
{
    if (const auto stored = std::ranges::find(m_links, link); stored != m_links.end())
        return stored - m_links.begin() + 1;
    // A line that has seen this many has mostly been written over, and starts afresh.
    if (m_links.size() == UINT8_MAX) {
        m_links.clear();
        for (Cell &cell : m_cells)
            cell.link = 0;
    }
    m_links.push_back(link);
    return m_links.size();
}

} // namespace sandpiper::terminal
