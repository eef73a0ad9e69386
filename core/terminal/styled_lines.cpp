#include "core/terminal/styled_lines.h"

#include "core/terminal/rendition.h"
#include "core/terminal/unicode.h"

#include <utility>

namespace sandpiper::terminal {

std::vector<StyledLine> StyledLineReader::feed(std::string_view bytes)
{
    m_parser.feed(bytes, *this);
    return std::exchange(m_finished, {});
}

void StyledLineReader::printAscii(std::string_view text)
{
    while (!text.empty()) {
        std::string &span = openSpan();
        const std::string_view part = text.substr(0, maxLineLength - m_length);
        span += part;
        m_length += part.size();
        text.remove_prefix(part.size());
    }
}

void StyledLineReader::print(char32_t character)
{
    // A text widget would start a new line at a line or paragraph separator, which would let one line pose as two.
    const bool separator = character == 0x2028 || character == 0x2029;
    appendUtf8(openSpan(), separator ? replacementCharacter : character);
    ++m_length;
}

void StyledLineReader::control(char code)
{
    if (code == '\n')
        finishLine();
    else if (code == '\r')
        m_afterReturn = true;
    else if (code == '\t')
        print(U'\t');
}

void StyledLineReader::controlSequence(const ControlSequence &sequence)
{
    if (sequence.command == 'm' && sequence.marker == 0 && sequence.intermediate == 0)
        applyRendition(m_style, sequence);
}

/// Returns the text to append to, in the current style and on a line with room for at least one more character.
std::string &StyledLineReader::openSpan()
{
    if (m_afterReturn)
        startLine();
    else if (m_length == maxLineLength)
        finishLine();
    if (m_line.empty() || m_line.back().style != m_style)
        m_line.push_back({.style = m_style});
    return m_line.back().text;
}

void StyledLineReader::startLine()
{
    m_line.clear();
    m_length = 0;
    m_afterReturn = false;
}

void StyledLineReader::finishLine()
{
    m_finished.push_back(std::exchange(m_line, {}));
    startLine();
}

} // namespace sandpiper::terminal
