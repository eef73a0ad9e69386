#pragma once

#include "core/terminal/keyboard_stack.h"
#include "core/terminal/modes.h"
#include "core/terminal/parser.h"
#include "core/terminal/screen.h"

#include <optional>
#include <string>

namespace sandpiper::terminal {

/// Something that a program tells its user, beside what it draws.
struct Signal
{
    enum Kind : std::uint8_t { Bell, Notification, Title };

    Kind kind = Bell;
    std::string text; ///< For a notification, what follows the number of OSC 9 or OSC 777.
};

/// An xterm-256color terminal without a window: it gives the parser's sequences their meaning. One thread owns it.
///
/// Output is untrusted. Replies consist of fixed text and numbers that describe the terminal, never of text from the
/// output. The clipboard is never read or written, and the sequences for the window are ignored.
class Emulator : private ParserHandler
{
public:
    /// Queries go unanswered while this much waits for takeReplies().
    static constexpr std::size_t maxReplyBytes = 16'384;
    /// Beyond this many signals that nobody has taken, the older ones are dropped.
    static constexpr std::size_t maxSignals = 64;

    Emulator(int columns, int rows, int scrollbackLimit = Scrollback::defaultLimit);

    void feed(std::string_view bytes) { m_parser.feed(bytes, *this); }
    void resize(int columns, int rows) { m_screen.resize(columns, rows); }
    void setScrollbackLimit(int lines) { m_screen.setScrollbackLimit(lines); }
    /// Resets the modes after the program has exited. All text is kept, the alternate screen's below the primary one's.
    void resetModes();

    const Screen &screen() const { return m_screen; }
    const Modes &modes() const { return m_modes; }
    bool primaryScreenDisambiguatesKeys() const { return m_keyboardStacks[0].disambiguates(); }
    std::size_t unfinishedBytes() const { return m_parser.unfinishedBytes(); }
    void clearDamage() { m_screen.clearDamage(); }

    /// Returns and clears the pending replies to queries, which the caller sends to the program.
    std::string takeReplies();
    std::vector<Signal> takeSignals();
    /// Returns and clears the latest text that the program asked to copy (OSC 52), still in Base64.
    std::optional<std::string> takeOfferedCopy();
    /// Sets the theme's colours as 0xRRGGBB, which programs ask for to tell light from dark.
    void setDefaultColours(std::uint32_t foreground, std::uint32_t background);

private:
    void printAscii(std::string_view text) override { m_screen.printAscii(text); }
    void print(char32_t character) override { m_screen.print(character); }
    void control(char code) override;
    void escape(char intermediate, char command) override;
    void controlSequence(const ControlSequence &sequence) override;
    void systemCommand(std::string_view payload) override;

    void plainEscape(char command);
    void standardSequence(const ControlSequence &sequence);
    void privateSequence(const ControlSequence &sequence);
    void keyboardSequence(const ControlSequence &sequence);
    void otherKeysSequence(const ControlSequence &sequence);
    KeyboardStack &keyboardStack() { return m_keyboardStacks[m_screen.isAlternate() ? 1 : 0]; }
    void erase(const ControlSequence &sequence);
    void softReset();
    void setCursorShape(int code);
    void setMode(int mode, bool on);
    void setPrivateMode(int mode, bool on);
    std::optional<bool> privateMode(int mode) const;
    void reportCursor(std::string_view marker);
    void reply(std::string_view text);
    void signal(Signal::Kind kind, std::string_view text);

    Parser m_parser;
    Screen m_screen;
    Modes m_modes;
    /// One each for the primary and the alternate screen.
    std::array<KeyboardStack, 2> m_keyboardStacks;
    std::string m_replies;
    std::vector<Signal> m_signals;
    std::optional<std::string> m_offeredCopy;
    std::uint32_t m_foreground = 0xffffff;
    std::uint32_t m_background = 0x000000;
};

} // namespace sandpiper::terminal
