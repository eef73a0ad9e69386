#include "core/terminal/replay.h"

#include <utility>

namespace sandpiper::terminal {
namespace {

/// `base` is 30 for the foreground and 40 for the background.
std::string colourParameters(Colour colour, int base)
{
    const std::uint32_t value = colourValue(colour);
    if (colourKind(colour) == Colour::Default)
        return {};
    if (colourKind(colour) == Colour::Rgb)
        return ';' + std::to_string(base + 8) + ";2;" + std::to_string(value >> 16) + ';'
               + std::to_string(value >> 8 & 0xffU) + ';' + std::to_string(value & 0xffU);
    if (value < 16)
        return ';' + std::to_string(base + value + (value < 8 ? 0 : 52));
    return ';' + std::to_string(base + 8) + ";5;" + std::to_string(value);
}

class ReplayWriter
{
public:
    explicit ReplayWriter(const Screen &screen)
        : m_screen(screen)
    {
        setMode(2027, screen.joinsGraphemeClusters(), false);
    }

    void add(std::string_view bytes) { m_bytes += bytes; }
    std::string take() { return std::move(m_bytes); }

    void setMode(int mode, bool on, bool usual)
    {
        if (on != usual)
            m_bytes += "\033[?" + std::to_string(mode) + (on ? 'h' : 'l');
    }

    /// Writes the scrollback and the first `rows` rows of the primary screen.
    void writePrimary(int rows)
    {
        const Scrollback &scrollback = m_screen.scrollback();
        std::vector<const Line *> lines;
        for (std::int64_t number = scrollback.firstNumber(); number < scrollback.endNumber(); ++number)
            lines.push_back(&scrollback.line(number));
        for (int row = 0; row < rows; ++row)
            lines.push_back(&m_screen.primaryGrid().line(row));
        writeLines(lines);
    }

    void writeAlternate()
    {
        std::vector<const Line *> lines(m_screen.rows());
        for (int row = 0; row < m_screen.rows(); ++row)
            lines[row] = &m_screen.grid().line(row);
        writeLines(lines);
    }

    /// `top` is the row that the terminal counts from.
    void restore(const Cursor &cursor, const Grid &grid, int top = 0)
    {
        const auto [row, column] = cursor.position;
        const int start = cursor.waitsToWrap && grid.line(row).at(column).width == 0 ? column - 1 : column;
        moveTo({row - top, start});
        // Only writing the last column leaves a terminal about to wrap.
        if (cursor.waitsToWrap)
            writeCells(grid.line(row), start, column + 1);
        setPen(cursor.style, 0);
    }

    void save(const Cursor &cursor)
    {
        if (cursor.position == Position() && cursor.style == Style())
            return;
        moveTo(cursor.position);
        setPen(cursor.style, 0);
        m_bytes += "\0337";
    }

    void moveTo(Position position)
    {
        m_bytes += "\033[" + std::to_string(position.row + 1) + ';' + std::to_string(position.column + 1) + 'H';
    }

    void setPen(const Style &style, LinkId link)
    {
        if (std::exchange(m_link, link) != link)
            m_bytes.append("\033]8;;").append(m_screen.linkTargets().find(link)).append("\033\\");
        if (std::exchange(m_style, style) == style)
            return;
        m_bytes += "\033[0";
        for (const auto &[isOn, code] : {std::pair{style.bold, ";1"},
                                         {style.faint, ";2"},
                                         {style.italic, ";3"},
                                         {style.inverse, ";7"},
                                         {style.hidden, ";8"},
                                         {style.struckOut, ";9"},
                                         {style.overline, ";53"},
                                         {style.underline != Underline::None, ";4"}})
            m_bytes += isOn ? code : "";
        if (style.underline > Underline::Single)
            m_bytes += ':' + std::to_string(static_cast<int>(style.underline));
        m_bytes += colourParameters(style.foreground, 30) + colourParameters(style.background, 40) + 'm';
    }

private:
    void writeLines(const std::vector<const Line *> &lines)
    {
        bool isContinued = false;
        for (size_t place = 0; place < lines.size(); ++place) {
            const Line &line = *lines[place];
            const Line *next = place + 1 < lines.size() ? lines[place + 1] : nullptr;
            const bool wraps = next && line.isWrapped();
            int end = std::min(line.length(), m_screen.columns());
            // A terminal wraps by itself once the row is full, or has no room for a wide character.
            if (wraps)
                end = std::max(end, m_screen.columns() - (next->at(0).width == 2 ? 1 : 0));
            writeCells(line, 0, std::max(end, isContinued ? 1 : 0));
            if (!wraps)
                setPen({}, 0);
            if (next && !wraps)
                m_bytes += "\r\n";
            isContinued = wraps;
        }
    }

    void writeCells(const Line &line, int first, int end)
    {
        for (int column = first; column < end; ++column) {
            const Cell cell = line.at(column);
            if (cell.width == 0)
                continue;
            if (cell.style != m_style || cell.link != 0 || m_link != 0)
                setPen(cell.style, line.linkAt(column));
            if (cell.content < 0x80)
                m_bytes += static_cast<char>(cell.content);
            else
                m_bytes += line.text(column, column + 1);
        }
    }

    const Screen &m_screen;
    std::string m_bytes;
    Style m_style;
    LinkId m_link = 0;
};

void writeInputModes(ReplayWriter &writer, const Modes &modes)
{
    const Modes usual;
    for (const auto &[mode, flag] : Modes::flags) {
        // A frame that is being drawn may never be ended for this terminal.
        if (flag != &Modes::synchronisedOutput)
            writer.setMode(mode, modes.*flag, usual.*flag);
    }
    writer.setMode(static_cast<int>(modes.mouseTracking), modes.mouseTracking != MouseTracking::Off, false);
    if (modes.cursorShape != usual.cursorShape)
        writer.add(modes.cursorShape == CursorShape::Bar ? "\033[6 q" : "\033[4 q");
    if (modes.otherKeys != usual.otherKeys)
        writer.add("\033[>4;" + std::to_string(static_cast<int>(modes.otherKeys)) + 'm');
    writer.add(modes.newLine ? "\033[20h" : "");
    writer.add(modes.disambiguatesKeys ? "\033[>1u" : "");
}

} // namespace

std::string replayOf(const Emulator &emulator)
{
    const Screen &screen = emulator.screen();
    ReplayWriter writer(screen);
    writer.writePrimary(screen.rows());
    if (screen.isAlternate()) {
        writer.add(emulator.primaryScreenDisambiguatesKeys() ? "\033[>1u" : "");
        writer.restore(screen.primaryCursor(), screen.primaryGrid());
        writer.add("\033[?1049h\033[H");
        writer.writeAlternate();
    }
    writer.save(screen.savedCursor());

    const Cursor &cursor = screen.cursor();
    const auto [top, end] = screen.scrollRegion();
    if (top > 0 || end < screen.rows())
        writer.add("\033[" + std::to_string(top + 1) + ';' + std::to_string(end) + 'r');
    writer.setMode(6, cursor.originMode, false);
    writer.restore(cursor, screen.grid(), cursor.originMode ? top : 0);
    writer.setMode(7, screen.autoWraps(), true);
    writer.add(screen.inserts() ? "\033[4h" : "");
    writer.add(cursor.lineDrawing[0] ? "\033(0" : "");
    writer.add(cursor.lineDrawing[1] ? "\033)0" : "");
    writer.add(cursor.characterSet == 1 ? "\016" : "");
    writeInputModes(writer, emulator.modes());
    return writer.take();
}

std::string transcriptOf(const Screen &screen)
{
    int rows = screen.rows();
    while (rows > 0 && screen.primaryGrid().line(rows - 1).textLength() == 0)
        --rows;
    ReplayWriter writer(screen);
    writer.writePrimary(rows);
    writer.add("\r\n");
    return writer.take();
}

} // namespace sandpiper::terminal
