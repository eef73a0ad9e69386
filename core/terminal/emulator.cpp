#include "core/terminal/emulator.h"

#include "core/terminal/rendition.h"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace sandpiper::terminal {
namespace {

/// Returns the flag of a private mode that is nothing but a flag, and null for any other mode.
bool Modes::*privateModeFlag(int mode)
{
    const auto *found = std::ranges::find(Modes::flags, mode, &Modes::Flag::mode);
    return found == Modes::flags.end() ? nullptr : found->member;
}

bool isMouseTrackingMode(int mode)
{
    return mode == 9 || mode == 1000 || mode == 1002 || mode == 1003;
}

bool isAlternateScreenMode(int mode)
{
    return mode == 47 || mode == 1047 || mode == 1049;
}

std::string colourReport(int command, std::uint32_t rgb)
{
    const auto channel = [rgb](int shift) { return (rgb >> shift & 0xffU) * 0x101U; };
    std::array<char, 48> text{};
    std::snprintf(text.data(), text.size(), "\033]%d;rgb:%04x/%04x/%04x\033\\", command, channel(16), channel(8),
                  channel(0));
    return text.data();
}

} // namespace

Emulator::Emulator(int columns, int rows, int scrollbackLimit)
    : m_screen(columns, rows, scrollbackLimit)
{}

void Emulator::resetModes()
{
    m_parser.reset();
    m_screen.keepAlternateText();
    m_screen.softReset();
    m_screen.resetTabStops();
    m_screen.setGraphemeClusters(false);
    m_modes = {};
    m_keyboardStacks = {};
}

std::optional<std::string> Emulator::takeOfferedCopy()
{
    return std::exchange(m_offeredCopy, std::nullopt);
}

std::vector<Signal> Emulator::takeSignals()
{
    return std::exchange(m_signals, {});
}

std::string Emulator::takeReplies()
{
    return std::exchange(m_replies, {});
}

void Emulator::setDefaultColours(std::uint32_t foreground, std::uint32_t background)
{
    m_foreground = foreground;
    m_background = background;
}

void Emulator::control(char code)
{
    switch (code) {
    case '\a':
        signal(Signal::Bell, {});
        break;
    case '\b':
        m_screen.moveToColumn(m_screen.cursor().position.column - 1);
        break;
    case '\t':
        m_screen.tab(1);
        break;
    case '\n':
    case '\v':
    case '\f':
        m_screen.lineFeed();
        if (m_modes.newLine)
            m_screen.moveToColumn(0);
        break;
    case '\r':
        m_screen.moveToColumn(0);
        break;
    case 0x0e: // SO
        m_screen.selectCharacterSet(1);
        break;
    case 0x0f: // SI
        m_screen.selectCharacterSet(0);
        break;
    default:
        break;
    }
}

void Emulator::escape(char intermediate, char command)
{
    if (intermediate == 0)
        plainEscape(command);
    else if (intermediate == '(' || intermediate == ')')
        m_screen.designateCharacterSet(intermediate == '(' ? 0 : 1, command == '0');
    else if (intermediate == '#' && command == '8')
        m_screen.fillWithAlignmentPattern();
}

void Emulator::plainEscape(char command)
{
    switch (command) {
    case '7':
        m_screen.saveCursor();
        break;
    case '8':
        m_screen.restoreCursor();
        break;
    case '=':
    case '>':
        m_modes.applicationKeypad = command == '=';
        break;
    case 'D':
        m_screen.lineFeed();
        break;
    case 'E':
        m_screen.lineFeed();
        m_screen.moveToColumn(0);
        break;
    case 'H':
        m_screen.setTabStop(true);
        break;
    case 'M':
        m_screen.reverseLineFeed();
        break;
    case 'c': // RIS
        m_screen.setAlternate(false);
        resetModes();
        m_screen.moveTo(0, 0);
        m_screen.eraseInDisplay(Screen::Extent::All);
        break;
    default:
        break;
    }
}

void Emulator::controlSequence(const ControlSequence &sequence)
{
    const auto is = [&sequence](char marker, char intermediate, char command) {
        return sequence.marker == marker && sequence.intermediate == intermediate && sequence.command == command;
    };
    if (sequence.marker == 0 && sequence.intermediate == 0)
        standardSequence(sequence);
    else if (sequence.intermediate == 0 && sequence.command == 'u')
        keyboardSequence(sequence);
    else if (is('>', 0, 'm') || is('>', 0, 'n') || is('?', 0, 'm'))
        otherKeysSequence(sequence);
    else if (sequence.marker == '?' && sequence.intermediate == 0)
        privateSequence(sequence);
    else if (is(0, ' ', 'q'))
        setCursorShape(sequence.at(0));
    else if (is(0, '!', 'p'))
        softReset();
    else if (is('>', 0, 'c') && sequence.at(0) == 0)
        reply("\033[>1;10;0c");
    else if (is('?', '$', 'p')) {
        // The answer repeats the mode's number, so only known numbers get one.
        if (const std::optional<bool> on = privateMode(sequence.at(0)))
            reply("\033[?" + std::to_string(sequence.at(0)) + (*on ? ";1$y" : ";2$y"));
    }
}

void Emulator::standardSequence(const ControlSequence &sequence)
{
    const int count = sequence.count();
    const int column = m_screen.cursor().position.column;
    switch (sequence.command) {
    case '@':
        m_screen.insertCharacters(count);
        break;
    case 'A':
        m_screen.moveRows(-count);
        break;
    case 'B':
    case 'e':
        m_screen.moveRows(count);
        break;
    case 'C':
    case 'a':
        m_screen.moveToColumn(column + count);
        break;
    case 'D':
        m_screen.moveToColumn(column - count);
        break;
    case 'E':
    case 'F':
        m_screen.moveRows(sequence.command == 'E' ? count : -count);
        m_screen.moveToColumn(0);
        break;
    case 'G':
    case '`':
        m_screen.moveToColumn(count - 1);
        break;
    case 'H':
    case 'f':
        m_screen.moveTo(count - 1, sequence.count(1) - 1);
        break;
    case 'I':
        m_screen.tab(count);
        break;
    case 'J':
    case 'K':
        erase(sequence);
        break;
    case 'L':
        m_screen.insertLines(count);
        break;
    case 'M':
        m_screen.deleteLines(count);
        break;
    case 'P':
        m_screen.deleteCharacters(count);
        break;
    case 'S':
        m_screen.scrollUp(count);
        break;
    case 'T':
        m_screen.scrollDown(count);
        break;
    case 'X':
        m_screen.eraseCharacters(count);
        break;
    case 'Z':
        m_screen.tab(-count);
        break;
    case 'b':
        m_screen.repeatLastCharacter(count);
        break;
    case 'c':
        if (sequence.at(0) == 0)
            reply("\033[?62;22c"); // A VT220 with colour.
        break;
    case 'd':
        m_screen.moveTo(count - 1, column);
        break;
    case 'g':
        if (sequence.at(0) == 0)
            m_screen.setTabStop(false);
        else if (sequence.at(0) == 3)
            m_screen.clearTabStops();
        break;
    case 'h':
    case 'l':
        for (int index = 0; index < sequence.size; ++index)
            setMode(sequence.at(index), sequence.command == 'h');
        break;
    case 'm':
        applyRendition(m_screen.pen(), sequence);
        break;
    case 'n':
        if (sequence.at(0) == 5)
            reply("\033[0n");
        else if (sequence.at(0) == 6)
            reportCursor("");
        break;
    case 'r':
        m_screen.setScrollRegion(count - 1, sequence.at(1) > 0 ? sequence.at(1) : m_screen.rows());
        break;
    case 's':
        m_screen.saveCursor();
        break;
    case 't':
        if (sequence.at(0) == 18)
            reply("\033[8;" + std::to_string(m_screen.rows()) + ';' + std::to_string(m_screen.columns()) + 't');
        break;
    case 'u':
        m_screen.restoreCursor();
        break;
    default:
        break;
    }
}

void Emulator::privateSequence(const ControlSequence &sequence)
{
    if (sequence.command == 'h' || sequence.command == 'l') {
        for (int index = 0; index < sequence.size; ++index)
            setPrivateMode(sequence.at(index), sequence.command == 'h');
    } else if (sequence.command == 'J' || sequence.command == 'K') {
        erase(sequence);
    } else if (sequence.command == 'n' && sequence.at(0) == 6) {
        reportCursor("?");
    }
}

void Emulator::keyboardSequence(const ControlSequence &sequence)
{
    keyboardStack().apply(sequence);
    m_modes.disambiguatesKeys = keyboardStack().disambiguates();
    if (sequence.marker == '?')
        reply(m_modes.disambiguatesKeys ? "\033[?1u" : "\033[?0u");
}

void Emulator::otherKeysSequence(const ControlSequence &sequence)
{
    // The first parameter names a class of keys. Without one, every class is reset.
    constexpr int otherKeysClass = 4;
    if (sequence.at(0) != otherKeysClass && (sequence.size > 0 || sequence.command != 'm' || sequence.marker == '?'))
        return;
    if (sequence.marker == '?')
        reply("\033[>4;" + std::to_string(static_cast<int>(m_modes.otherKeys)) + 'm');
    else
        m_modes.otherKeys = static_cast<OtherKeys>(sequence.command == 'm' ? std::min(sequence.at(1), 2) : 0);
}

void Emulator::systemCommand(std::string_view payload)
{
    if (payload == "10;?")
        reply(colourReport(10, m_foreground));
    else if (payload == "11;?")
        reply(colourReport(11, m_background));
    else if (payload.starts_with("8;"))
        m_screen.setLink(payload.substr(payload.find(';', 2) + 1));
    else if (payload.starts_with(Parser::clipboardCommand) && !payload.ends_with('?'))
        m_offeredCopy = payload.substr(payload.rfind(';') + 1);
    else if (payload.starts_with("0;") || payload.starts_with("2;"))
        signal(Signal::Title, payload.substr(2));
    else if (payload.starts_with("9;") || payload.starts_with("777;"))
        signal(Signal::Notification, payload.substr(payload.find(';') + 1));
}

void Emulator::signal(Signal::Kind kind, std::string_view text)
{
    if (m_signals.size() == maxSignals)
        m_signals.erase(m_signals.begin(), m_signals.begin() + maxSignals / 2);
    m_signals.push_back({kind, std::string(text)});
}

void Emulator::erase(const ControlSequence &sequence)
{
    const bool inDisplay = sequence.command == 'J';
    const int code = sequence.at(0);
    if (code == 3 && inDisplay)
        m_screen.eraseScrollback();
    else if (code < 3 && inDisplay)
        m_screen.eraseInDisplay(static_cast<Screen::Extent>(code));
    else if (code < 3)
        m_screen.eraseInLine(static_cast<Screen::Extent>(code));
}

void Emulator::softReset()
{
    m_screen.softReset();
    m_modes.cursorVisible = true;
    m_modes.cursorShape = CursorShape::Block;
    m_modes.applicationCursorKeys = false;
    m_modes.applicationKeypad = false;
}

void Emulator::setCursorShape(int code)
{
    if (code <= 2)
        m_modes.cursorShape = CursorShape::Block;
    else if (code <= 4)
        m_modes.cursorShape = CursorShape::Underline;
    else if (code <= 6)
        m_modes.cursorShape = CursorShape::Bar;
}

void Emulator::setMode(int mode, bool on)
{
    if (mode == 4)
        m_screen.setInsertMode(on);
    else if (mode == 20)
        m_modes.newLine = on;
}

void Emulator::setPrivateMode(int mode, bool on)
{
    if (const auto flag = privateModeFlag(mode)) {
        m_modes.*flag = on;
    } else if (isMouseTrackingMode(mode)) {
        m_modes.mouseTracking = on ? static_cast<MouseTracking>(mode) : MouseTracking::Off;
    } else if (mode == 3 && m_modes.heedsColumnMode) {
        m_screen.setScrollRegion(0, m_screen.rows());
        m_screen.eraseInDisplay(Screen::Extent::All);
    } else if (mode == 6) {
        m_screen.setOriginMode(on);
    } else if (mode == 7) {
        m_screen.setAutoWrap(on);
    } else if (mode == 2027) {
        m_screen.setGraphemeClusters(on);
    } else {
        const bool keepsCursor = mode == 1048 || mode == 1049;
        if (keepsCursor && on)
            m_screen.saveCursor();
        if (isAlternateScreenMode(mode))
            m_screen.setAlternate(on);
        if (keepsCursor && !on)
            m_screen.restoreCursor();
        m_modes.disambiguatesKeys = keyboardStack().disambiguates();
    }
}

std::optional<bool> Emulator::privateMode(int mode) const
{
    if (const auto flag = privateModeFlag(mode))
        return m_modes.*flag;
    if (isMouseTrackingMode(mode))
        return m_modes.mouseTracking == static_cast<MouseTracking>(mode);
    if (isAlternateScreenMode(mode))
        return m_screen.isAlternate();
    if (mode == 6)
        return m_screen.cursor().originMode;
    if (mode == 7)
        return m_screen.autoWraps();
    if (mode == 2027)
        return m_screen.joinsGraphemeClusters();
    return std::nullopt;
}

void Emulator::reportCursor(std::string_view marker)
{
    const auto [row, column] = m_screen.addressedPosition();
    reply("\033[" + std::string(marker) + std::to_string(row + 1) + ';' + std::to_string(column + 1) + 'R');
}

void Emulator::reply(std::string_view text)
{
    if (m_replies.size() + text.size() <= maxReplyBytes)
        m_replies += text;
}

} // namespace sandpiper::terminal
