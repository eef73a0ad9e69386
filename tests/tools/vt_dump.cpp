// vt-dump COLS ROWS: reads a program's output on standard input and prints the final screen, one line a row.

#include "core/base/text.h"
#include "core/terminal/emulator.h"

#include <array>
#include <iostream>

using namespace sandpiper;
using terminal::Screen;

int main(int argc, char **argv)
{
    const int columns = argc == 3 ? parseInteger<int>(argv[1]).value_or(0) : 0;
    const int rows = argc == 3 ? parseInteger<int>(argv[2]).value_or(0) : 0;
    if (columns < Screen::minColumns || columns > Screen::maxColumns || rows < 1 || rows > Screen::maxRows) {
        std::cerr << "usage: vt-dump COLS ROWS, with " << Screen::minColumns << " to " << Screen::maxColumns
                  << " columns and 1 to " << Screen::maxRows << " rows\n";
        return 2;
    }

    terminal::Emulator emulator(columns, rows);
    std::array<char, 65'536> buffer;
    while (const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), stdin))
        emulator.feed({buffer.data(), count});
    for (int row = 0; row < rows; ++row) {
        const terminal::Line &line = emulator.screen().grid().line(row);
        std::cout << line.text(0, line.textLength()) << '\n';
    }
    return 0;
}
