#pragma once

#include "core/terminal/modes.h"
#include "core/terminal/position.h"

#include <string>
#include <string_view>

namespace sandpiper::terminal {

struct Modifiers
{
    bool shift = false;
    bool alt = false;
    bool control = false;
};

/// The keys that type no text.
enum class Key : std::uint8_t {
    Up,
    Down,
    Right,
    Left,
    Home,
    End,
    Begin,
    Insert,
    Delete,
    PageUp,
    PageDown,
    F1,
    F2,
    F3,
    F4,
    F5,
    F6,
    F7,
    F8,
    F9,
    F10,
    F11,
    F12,
    Enter,
    KeypadEnter,
    Tab,
    Backspace,
    Escape,
};

/// Returns the bytes that xterm sends for a key, or those of the protocol that the program has asked for.
std::string encodeKey(Key key, Modifiers modifiers, const Modes &modes);

/// Returns the bytes for a key that types `text`, in UTF-8; none if Ctrl is held and nothing can express that.
std::string encodeText(std::string_view text, Modifiers modifiers, const Modes &modes = {});

/// The values are those of the protocol.
enum class MouseButton : std::uint8_t { Left, Middle, Right, None, WheelUp = 64, WheelDown = 65 };
enum class MouseAction : std::uint8_t { Press, Release, Move };

struct MouseEvent
{
    MouseAction action = MouseAction::Press;
    MouseButton button = MouseButton::Left;
    Position position;
    Modifiers modifiers;
};

/// Returns the report of a mouse event, or an empty string if the program has not asked for that kind of event.
std::string encodeMouse(const MouseEvent &event, const Modes &modes);

std::string encodeFocus(bool focused, const Modes &modes);

/// Why the user should be asked before some text is pasted.
enum class PasteRisk : std::uint8_t { None, RunsLines, ControlCharacters };

PasteRisk pasteRisk(std::string_view text, const Modes &modes);

/// Returns the bytes for pasted UTF-8. Line ends become Enter. A bracketed paste loses the characters that could end it
/// early and have the rest taken as typed.
std::string encodePaste(std::string_view text, const Modes &modes);

} // namespace sandpiper::terminal
