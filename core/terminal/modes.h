#pragma once

#include <array>
#include <cstdint>

namespace sandpiper::terminal {

enum class CursorShape : std::uint8_t { Block, Underline, Bar };

/// Which mouse events a program wants. Each value is the number of the private mode that selects it.
enum class MouseTracking : std::uint16_t { Off = 0, Presses = 9, Clicks = 1000, Drags = 1002, Motion = 1003 };

/// Which keys with a modifier xterm's modifyOtherKeys sends as sequences. Each value is the number that selects it.
enum class OtherKeys : std::uint8_t { Off, Ambiguous, All };

/// What a program has asked of the keyboard, the mouse and the display.
struct Modes
{
    CursorShape cursorShape = CursorShape::Block;
    MouseTracking mouseTracking = MouseTracking::Off;
    bool cursorVisible = true;
    bool reverseVideo = false;
    bool applicationCursorKeys = false;
    bool applicationKeypad = false;
    /// A line feed also returns the carriage, and Enter sends both.
    bool newLine = false;
    bool sgrMouse = false;
    /// On the alternate screen the wheel sends cursor keys.
    bool alternateScroll = true;
    bool focusEvents = false;
    bool bracketedPaste = false;
    /// A frame is being drawn and should not be shown yet.
    bool synchronisedOutput = false;
    /// Asking for 80 or 132 columns clears the screen. The width itself stays that of the window.
    bool heedsColumnMode = false;
    /// The first level of kitty's keyboard protocol: keys that would share their bytes get sequences of their own.
    bool disambiguatesKeys = false;
    OtherKeys otherKeys = OtherKeys::Off;

    /// A private mode that is nothing but one of the flags above.
    struct Flag
    {
        int mode;
        bool Modes::*member;
    };
    static const std::array<Flag, 10> flags;

    bool operator==(const Modes &) const = default;
};

inline const std::array<Modes::Flag, 10> Modes::flags = {{{1, &Modes::applicationCursorKeys},
                                                          {5, &Modes::reverseVideo},
                                                          {25, &Modes::cursorVisible},
                                                          {40, &Modes::heedsColumnMode},
                                                          {66, &Modes::applicationKeypad},
                                                          {1004, &Modes::focusEvents},
                                                          {1006, &Modes::sgrMouse},
                                                          {1007, &Modes::alternateScroll},
                                                          {2004, &Modes::bracketedPaste},
                                                          {2026, &Modes::synchronisedOutput}}};

} // namespace sandpiper::terminal
