#include "core/terminal/output_filter.h"

#include "core/terminal/link_targets.h"
#include "core/terminal/modes.h"
#include "core/terminal/unicode.h"

#include <algorithm>
#include <utility>

namespace sandpiper::terminal {
namespace {

bool isAnyOf(char byte, std::string_view bytes)
{
    return bytes.find(byte) != std::string_view::npos;
}

bool isHarmlessPrivateMode(int mode)
{
    constexpr std::array others = {6, 7, 9, 47, 1000, 1002, 1003, 1047, 1048, 1049, 2027};
    // Mode 40 would let a program resize the window.
    return std::ranges::count(others, mode) > 0
           || (mode != 40 && std::ranges::count(Modes::flags, mode, &Modes::Flag::mode) > 0);
}

} // namespace

std::string OutputFilter::filter(std::string_view bytes)
{
    m_parser.feed(bytes, *this);
    return std::exchange(m_passed, {});
}

std::string OutputFilter::cleanUp() const
{
    if (m_target == Target::File)
        return {};
    // Each screen has its own keyboard protocol. Setting the scroll region moves the cursor, which is therefore saved.
    return std::string(m_isAlternate ? "\033[=0u\033[?1049l" : "")
           + "\033[=0u\033[>4m\033[?1;5;9;1000;1002;1003;1004;1006;2004;2026l\033[?7;25h\033[4;20l\033>\033[0 q"
             "\0337\033[r\0338\033[m\033(B\017\033]8;;\033\\";
}

void OutputFilter::print(char32_t character)
{
    appendUtf8(m_passed, character);
}

void OutputFilter::control(char code)
{
    if (isAnyOf(code, m_target == Target::File ? "\t\n" : "\a\b\t\n\v\f\r\016\017"))
        m_passed += code;
}

void OutputFilter::escape(char intermediate, char command)
{
    if (m_target == Target::File)
        return;
    if (intermediate == 0 && isAnyOf(command, "78=>DEMc"))
        m_passed += {'\033', command};
    else if (isAnyOf(intermediate, "()") && isAnyOf(command, "0B"))
        m_passed += {'\033', intermediate, command};
    m_isAlternate &= intermediate != 0 || command != 'c';
}

void OutputFilter::controlSequence(const ControlSequence &sequence)
{
    if (m_target == Target::File)
        return;
    const auto is = [&sequence](char marker, char intermediate, std::string_view commands) {
        return sequence.marker == marker && sequence.intermediate == intermediate
               && isAnyOf(sequence.command, commands);
    };
    if (is(0, 0, "hl") || is('?', 0, "hl")) {
        passModes(sequence);
    } else if (is('>', 0, "u") || is('=', 0, "u")) {
        // The program has been told that only the first of the keyboard protocol's flags works.
        ControlSequence narrowed = sequence;
        narrowed.values[0] &= 1U;
        pass(narrowed);
    } else if (is(0, 0, "@ABCDEFGHIJKLMPSTXZ`abdefmrsu") || is(0, ' ', "q") || is(0, '!', "p") || is('<', 0, "u")
               || (is('>', 0, "m") && sequence.at(0) == 4)) {
        pass(sequence);
    }
}

void OutputFilter::passModes(const ControlSequence &sequence)
{
    for (int index = 0; index < sequence.size; ++index) {
        const int mode = sequence.at(index);
        if (sequence.marker == 0 ? mode != 4 && mode != 20 : !isHarmlessPrivateMode(mode))
            continue;
        m_passed += (sequence.marker == 0 ? "\033[" : "\033[?") + std::to_string(mode) + sequence.command;
        if (mode == 47 || mode == 1047 || mode == 1049)
            m_isAlternate = sequence.command == 'h';
    }
}

void OutputFilter::pass(const ControlSequence &sequence)
{
    m_passed += "\033[";
    if (sequence.marker != 0)
        m_passed += sequence.marker;
    for (int index = 0; index < sequence.size; ++index) {
        if (index > 0)
            m_passed += sequence.isSubParameter(index) ? ':' : ';';
        m_passed += std::to_string(sequence.at(index));
    }
    if (sequence.intermediate != 0)
        m_passed += sequence.intermediate;
    m_passed += sequence.command;
}

void OutputFilter::systemCommand(std::string_view payload)
{
    if (m_target == Target::File || !payload.starts_with("8;"))
        return;
    const std::string_view target = payload.substr(payload.find(';', 2) + 1);
    m_passed.append("\033]8;;").append(isWebAddress(target) ? target : "").append("\033\\");
}

} // namespace sandpiper::terminal
