#pragma once

#include "core/terminal/parser.h"

#include <vector>

namespace sandpiper::terminal {

/// What programs on one screen have asked of kitty's keyboard protocol. Only its first flag is supported, and a program
/// that asks for more learns that by querying.
class KeyboardStack
{
public:
    /// Beyond this depth, the oldest entries are dropped.
    static constexpr std::size_t maxDepth = 16;

    /// Applies `CSI > flags u`, `CSI < count u` or `CSI = flags ; how u`.
    void apply(const ControlSequence &sequence);

    bool disambiguates() const { return m_entries.back(); }

private:
    std::vector<bool> m_entries = {false};
};

} // namespace sandpiper::terminal
