#pragma once

#include "core/terminal/parser.h"
#include "core/terminal/style.h"

namespace sandpiper::terminal {

/// Applies a "select graphic rendition" sequence (`CSI … m`).
void applyRendition(Style &style, const ControlSequence &sequence);

} // namespace sandpiper::terminal
