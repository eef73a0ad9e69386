#pragma once

#include "core/terminal/emulator.h"

namespace sandpiper::terminal {

/// Returns output that brings a fresh terminal of the same size into the emulator's state: the scrollback, both
/// screens, the cursor and the modes. It asks nothing, so the terminal sends no reply.
std::string replayOf(const Emulator &emulator);

/// Returns output that prints the scrollback and the primary screen with their styles, on a terminal of any size.
std::string transcriptOf(const Screen &screen);

} // namespace sandpiper::terminal
