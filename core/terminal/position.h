#pragma once

namespace sandpiper::terminal {

/// A place on the screen, counted from zero.
struct Position
{
    int row = 0;
    int column = 0;

    bool operator==(const Position &) const = default;
};

} // namespace sandpiper::terminal
