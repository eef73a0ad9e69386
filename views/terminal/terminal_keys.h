#pragma once

#include "core/terminal/input.h"

#include <QKeyEvent>

namespace sandpiper {

terminal::Modifiers terminalModifiers(Qt::KeyboardModifiers modifiers);

/// Returns the bytes that a key press sends to the program. There are none for the keys that belong to the window:
/// Ctrl+Shift+letter, Ctrl+Tab, Ctrl+PageUp, Ctrl+PageDown and anything with the Super key.
std::string terminalKeyBytes(const QKeyEvent &event, const terminal::Modes &modes);

} // namespace sandpiper
