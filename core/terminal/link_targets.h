#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

namespace sandpiper::terminal {

/// Stands for an address that a program gave some text. Zero is none.
using LinkId = std::uint32_t;

/// The addresses that programs have attached to text. Only web addresses are kept, and only the most recent.
class LinkTargets
{
public:
    static constexpr std::size_t maxKept = 1000;

    /// Stores an address and returns its id, or zero if it is not a web address.
    LinkId add(std::string_view target);

    /// Returns the address, or an empty string if it has been dropped.
    std::string_view find(LinkId id) const;

private:
    std::deque<std::string> m_targets;
    LinkId m_first = 1;
};

/// Returns whether the text starts with http:// or https:// and goes on in printable ASCII, which can hide nothing from
/// the eye.
bool isWebAddress(std::string_view text);

} // namespace sandpiper::terminal
