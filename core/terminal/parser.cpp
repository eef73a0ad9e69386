#include "core/terminal/parser.h"

#include "core/terminal/unicode.h"

#include <algorithm>

namespace sandpiper::terminal {
namespace {

constexpr char escapeCode = 0x1b;
constexpr char deleteCode = 0x7f;

bool isPrintableAscii(char byte)
{
    return byte >= ' ' && byte < deleteCode;
}

bool cancelsSequence(char byte)
{
    return byte == 0x18 || byte == 0x1a;
}

} // namespace

void Parser::feed(std::string_view bytes, ParserHandler &handler)
{
    const char *next = bytes.data();
    const char *const end = next + bytes.size();
    const char *lastOnGround = nullptr;
    while (next != end) {
        if (m_state == State::Ground)
            lastOnGround = next;
        if (m_state == State::Ground && isPrintableAscii(*next)) {
            const char *const runEnd = std::find_if(next, end, [](char byte) { return !isPrintableAscii(byte); });
            handler.printAscii({next, runEnd});
            next = runEnd;
        } else if (m_state == State::Sequence && *next >= '0' && *next <= ';' && takesParameters()) {
            // Colours are mostly these bytes, and need none of step()'s other questions.
            parameterByte(*next++);
        } else if (m_state != State::Utf8) {
            step(static_cast<unsigned char>(*next++), handler);
        } else if (continueCharacter(static_cast<unsigned char>(*next), handler)) {
            ++next;
        }
    }
    m_unfinishedBytes = lastOnGround ? end - lastOnGround : m_unfinishedBytes + bytes.size();
}

void Parser::reset()
{
    m_state = State::Ground;
}

void Parser::step(unsigned char byte, ParserHandler &handler)
{
    const auto code = static_cast<char>(byte);
    if (m_state == State::Command || m_state == State::IgnoredString) {
        stringByte(code, handler);
        if (code != escapeCode)
            return;
    }

    if (byte >= 0x80) {
        beginCharacter(byte, handler);
    } else if (code == escapeCode) {
        m_state = State::Escape;
        m_sequence = {};
        m_malformed = false;
        m_parametersFull = false;
    } else if (cancelsSequence(code)) {
        m_state = State::Ground;
    } else if (code < ' ') {
        handler.control(code);
    } else if (code != deleteCode) {
        if (m_state == State::Escape)
            escapeByte(code, handler);
        else
            sequenceByte(code, handler);
    }
}

void Parser::beginCharacter(unsigned char byte, ParserHandler &handler)
{
    if (byte < 0xc2 || byte > 0xf4) {
        m_state = State::Ground;
        handler.print(replacementCharacter);
        return;
    }
    constexpr std::array<char32_t, 4> smallestByLength{0, 0x80, 0x800, 0x10000};
    m_state = State::Utf8;
    m_missingBytes = byte >= 0xf0 ? 3 : byte >= 0xe0 ? 2 : 1;
    m_character = byte & (0x3fU >> m_missingBytes);
    m_smallestCharacter = smallestByLength[m_missingBytes];
}

/// Returns false if the byte is no part of the character and must be read again.
bool Parser::continueCharacter(unsigned char byte, ParserHandler &handler)
{
    if ((byte & 0xc0) != 0x80) {
        m_state = State::Ground;
        handler.print(replacementCharacter);
        return false;
    }
    m_character = m_character << 6 | (byte & 0x3fU);
    if (--m_missingBytes > 0)
        return true;

    m_state = State::Ground;
    const bool surrogate = m_character >= 0xd800 && m_character <= 0xdfff;
    if (m_character < m_smallestCharacter || m_character > 0x10ffff || surrogate)
        handler.print(replacementCharacter);
    else if (m_character >= 0xa0)
        handler.print(m_character);
    return true;
}

void Parser::escapeByte(char byte, ParserHandler &handler)
{
    if (byte < '0') {
        collectIntermediate(byte);
        return;
    }
    const bool bare = m_sequence.intermediate == 0;
    if (bare && byte == '[') {
        m_state = State::Sequence;
    } else if (bare && byte == ']') {
        m_state = State::Command;
        m_command.clear();
    } else if (bare && (byte == 'P' || byte == 'X' || byte == '^' || byte == '_')) {
        m_state = State::IgnoredString;
    } else {
        m_state = State::Ground;
        if (!m_malformed)
            handler.escape(m_sequence.intermediate, byte);
    }
}

void Parser::sequenceByte(char byte, ParserHandler &handler)
{
    if (byte >= '@') {
        m_state = State::Ground;
        m_sequence.command = byte;
        if (!m_malformed)
            handler.controlSequence(m_sequence);
    } else if (byte < '0') {
        collectIntermediate(byte);
    } else if (m_sequence.intermediate != 0) {
        m_malformed = true;
    } else if (byte >= '<') {
        m_malformed = m_malformed || m_sequence.size > 0 || m_sequence.marker != 0;
        m_sequence.marker = byte;
    } else if (!m_parametersFull) {
        parameterByte(byte);
    }
}

bool Parser::takesParameters() const
{
    return m_sequence.intermediate == 0 && !m_parametersFull;
}

void Parser::parameterByte(char byte)
{
    m_sequence.size = std::max(m_sequence.size, 1);
    if (byte <= '9') {
        std::uint16_t &value = m_sequence.values[m_sequence.size - 1];
        value = static_cast<std::uint16_t>(std::min(value * 10 + (byte - '0'), ControlSequence::maxValue));
    } else if (m_sequence.size == ControlSequence::maxParameters) {
        m_parametersFull = true;
    } else {
        if (byte == ':')
            m_sequence.afterColon |= 1U << m_sequence.size;
        ++m_sequence.size;
    }
}

void Parser::stringByte(char byte, ParserHandler &handler)
{
    const bool isCommand = m_state == State::Command;
    if (cancelsSequence(byte)) {
        m_state = State::Ground;
    } else if (byte == escapeCode || (isCommand && byte == '\a')) {
        m_state = State::Ground;
        if (isCommand && !m_malformed)
            handler.systemCommand(m_command);
    } else if (isCommand
               && m_command.size() < (m_command.starts_with(clipboardCommand) ? maxClipboardBytes : maxCommandBytes)) {
        m_command += byte;
    } else {
        m_malformed = true;
    }
}

void Parser::collectIntermediate(char byte)
{
    // Nothing that the handlers know has two intermediates.
    m_malformed = m_malformed || m_sequence.intermediate != 0;
    m_sequence.intermediate = byte;
}

} // namespace sandpiper::terminal
