#pragma once

#include <cstdint>

namespace sandpiper::terminal {

/// The theme's own colour, one of 256 numbered ones, or 24 bits of red, green and blue. The named values are tags in
/// the bits above those 24.
enum class Colour : std::uint32_t { Default = 0, Indexed = 1U << 24, Rgb = 2U << 24 };

constexpr Colour indexedColour(std::uint8_t index)
{
    return static_cast<Colour>(static_cast<std::uint32_t>(Colour::Indexed) | index);
}

constexpr Colour rgbColour(std::uint8_t red, std::uint8_t green, std::uint8_t blue)
{
    return static_cast<Colour>(static_cast<std::uint32_t>(Colour::Rgb) | red << 16 | green << 8 | blue);
}

/// Returns Default, Indexed or Rgb.
constexpr Colour colourKind(Colour colour)
{
    return static_cast<Colour>(static_cast<std::uint32_t>(colour) & 0xff000000U);
}

/// Returns the index, or 0xRRGGBB.
constexpr std::uint32_t colourValue(Colour colour)
{
    return static_cast<std::uint32_t>(colour) & 0xffffffU;
}

enum class Underline : std::uint8_t { None, Single, Double, Curly, Dotted, Dashed };

/// How text looks. Every cell carries one, so the fields are ordered to pack into two words.
struct Style
{
    Colour foreground : 26 = Colour::Default;
    bool bold : 1 = false;
    bool faint : 1 = false;
    bool italic : 1 = false;
    bool inverse : 1 = false;
    bool hidden : 1 = false;
    bool struckOut : 1 = false;
    Colour background : 26 = Colour::Default;
    Underline underline : 3 = Underline::None;
    bool overline : 1 = false;

    // Declared because g++ 12 cannot initialise an aggregate that has a bit-field of a scoped enumeration.
    constexpr Style() = default;

    bool operator==(const Style &) const = default;
};

} // namespace sandpiper::terminal
