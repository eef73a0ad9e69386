// Feeds a terminal any bytes, between resizes. A second one gets the same bytes one at a time and must agree.

#include "core/terminal/emulator.h"
#include "core/terminal/search.h"

#include <cstdlib>

using namespace sandpiper::terminal;

namespace {

/// This byte is never part of UTF-8. The two after it are a new size.
constexpr char resizeMark = '\xff';

void require(bool condition)
{
    if (!condition)
        std::abort();
}

void checkLine(const Line &line, const Line &twin, int columns)
{
    require(line.length() <= columns && line.isWrapped() == twin.isWrapped());
    require(line.text(0, columns) == twin.text(0, columns));
    for (int column = 0; column < line.length(); ++column) {
        require(line.at(column).style == twin.at(column).style && line.linkAt(column) == twin.linkAt(column));
        require((line.at(column).width == 2) == (line.at(column + 1).width == 0));
    }
}

void check(Emulator &whole, Emulator &bytewise)
{
    const Screen &screen = whole.screen();
    const Position cursor = screen.cursor().position;
    require(cursor.row >= 0 && cursor.row < screen.rows() && cursor.column >= 0 && cursor.column < screen.columns());
    require(cursor == bytewise.screen().cursor().position && screen.endLine() == bytewise.screen().endLine());
    require(whole.modes() == bytewise.modes() && whole.takeReplies() == bytewise.takeReplies());
    for (std::int64_t number = screen.firstLine(); number < screen.endLine(); ++number)
        checkLine(screen.line(number), bytewise.screen().line(number), screen.columns());
}

void lookAround(const Screen &screen)
{
    const TextPoint cursor{screen.topLine() + screen.cursor().position.row, screen.cursor().position.column / 2};
    if (const std::optional<WebLink> link = linkAt(screen, cursor))
        require(isWebAddress(link->target) && !link->range.isEmpty());
    for (const TextRange &match : findText(screen, U"aa"))
        require(!textIn(screen, match).empty());
    for (const SelectionUnit unit : {SelectionUnit::Character, SelectionUnit::Word, SelectionUnit::Line})
        textIn(screen, selectBetween(screen, {screen.firstLine(), 1}, cursor, unit));
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const char *data, std::size_t size)
{
    constexpr int scrollback = 12;
    Emulator whole(20, 6, scrollback);
    Emulator bytewise(20, 6, scrollback);
    for (std::string_view rest(data, size); !rest.empty();) {
        const std::string_view output = rest.substr(0, rest.find(resizeMark));
        whole.feed(output);
        for (const char &byte : output)
            bytewise.feed({&byte, 1});
        const std::string_view resize = rest.substr(output.size(), 3);
        rest.remove_prefix(output.size() + resize.size());
        for (Emulator *emulator : {&whole, &bytewise}) {
            if (resize.size() == 3)
                emulator->resize(resize[1] & 0x3f, resize[2] & 0x0f);
        }
    }
    check(whole, bytewise);
    lookAround(whole.screen());
    return 0;
}
