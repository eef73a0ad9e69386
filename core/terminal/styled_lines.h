#pragma once

#include "core/terminal/parser.h"
#include "core/terminal/style.h"

#include <string>
#include <string_view>
#include <vector>

namespace sandpiper::terminal {

struct StyledSpan
{
    /// Valid UTF-8 with no control character except tab.
    std::string text;
    Style style;

    bool operator==(const StyledSpan &) const = default;
};

using StyledLine = std::vector<StyledSpan>;

/// Turns a log into lines of styled text. Colours and text styles are kept; every other escape sequence is dropped.
class StyledLineReader : private ParserHandler
{
public:
    /// A line is broken after this many characters, so output with no line ends cannot grow without bound.
    static constexpr std::size_t maxLineLength = 4096;

    /// Returns the lines that these bytes complete. Characters and escape sequences may be split across calls. CRLF is
    /// one line end; text after a lone CR replaces the line, as a progress bar expects.
    std::vector<StyledLine> feed(std::string_view bytes);

    /// Returns the unfinished last line.
    StyledLine pending() const { return m_line; }

private:
    void printAscii(std::string_view text) override;
    void print(char32_t character) override;
    void control(char code) override;
    void controlSequence(const ControlSequence &sequence) override;

    std::string &openSpan();
    void startLine();
    void finishLine();

    Parser m_parser;
    Style m_style;
    StyledLine m_line;
    std::vector<StyledLine> m_finished;
    std::size_t m_length = 0;
    bool m_afterReturn = false;
};

} // namespace sandpiper::terminal
