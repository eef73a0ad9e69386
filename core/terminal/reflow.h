#pragma once

#include "core/terminal/grid.h"
#include "core/terminal/position.h"
#include "core/terminal/scrollback.h"

namespace sandpiper::terminal {

/// Resizes a grid, wrapping its text and the scrollback's anew, and returns where the character under the cursor went.
/// Going in and coming out, a column equal to the width stands for a cursor that waits to wrap.
Position reflow(Grid &grid, Scrollback &scrollback, Position cursor, int columns, int rows);

} // namespace sandpiper::terminal
