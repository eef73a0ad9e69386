#pragma once

#include "core/terminal/selection.h"

#include <optional>
#include <vector>

namespace sandpiper::terminal {

constexpr std::size_t maxMatches = 10'000;

/// Returns every match of the text, even across wraps, oldest first; beyond maxMatches, the newest. Case matters only
/// if the text has a capital in it.
std::vector<TextRange> findText(const Screen &screen, std::u32string_view text);

struct WebLink
{
    TextRange range;
    std::string target;

    bool operator==(const WebLink &) const = default;
};

/// Returns the address that a program attached to this cell, or else the one that is written there.
std::optional<WebLink> linkAt(const Screen &screen, TextPoint cell);

} // namespace sandpiper::terminal
