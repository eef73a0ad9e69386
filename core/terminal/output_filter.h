#pragma once

#include "core/terminal/parser.h"

namespace sandpiper::terminal {

/// Makes a program's output fit for somebody's own terminal. What draws, and what sets up the keys and the mouse, is
/// passed on. Queries are dropped, because an Emulator has answered them, and so is whatever could reach the
/// clipboard, the title or the window.
class OutputFilter : private ParserHandler
{
public:
    /// For a file or a pipe, which gets only text, tabs and line feeds.
    enum class Target : std::uint8_t { Terminal, File };

    explicit OutputFilter(Target target)
        : m_target(target)
    {}

    std::string filter(std::string_view bytes);

    /// Returns output that undoes whatever the program has set up.
    std::string cleanUp() const;

private:
    void printAscii(std::string_view text) override { m_passed += text; }
    void print(char32_t character) override;
    void control(char code) override;
    void escape(char intermediate, char command) override;
    void controlSequence(const ControlSequence &sequence) override;
    void systemCommand(std::string_view payload) override;

    void passModes(const ControlSequence &sequence);
    void pass(const ControlSequence &sequence);

    Target m_target;
    Parser m_parser;
    std::string m_passed;
    bool m_isAlternate = false;
};

} // namespace sandpiper::terminal
