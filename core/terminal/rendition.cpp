#include "core/terminal/rendition.h"

#include <algorithm>
#include <optional>

namespace sandpiper::terminal {
namespace {

/// Reads the colour after the 38, 48 or 58 at `index`. Its parts follow either as sub-parameters, which end at `next`,
/// or as ordinary ones, which `next` is then moved past.
std::optional<Colour> readExtendedColour(const ControlSequence &sequence, int index, int &next)
{
    const int kind = sequence.at(index + 1);
    if (kind != 2 && kind != 5)
        return std::nullopt;
    const int parts = kind == 2 ? 3 : 1;
    int first = index + 2;
    if (!sequence.isSubParameter(index + 1))
        next = first + parts;
    else if (kind == 2 && next - first > parts)
        ++first; // The standard form names a colour space first.

    if (first + parts > std::min(next, sequence.size))
        return std::nullopt;
    for (int part = first; part < first + parts; ++part) {
        if (sequence.at(part) > 255)
            return std::nullopt;
    }
    if (kind == 5)
        return indexedColour(sequence.at(first));
    return rgbColour(sequence.at(first), sequence.at(first + 1), sequence.at(first + 2));
}

void applyPlainRendition(Style &style, int code)
{
    switch (code) {
    case 0:
        style = {};
        break;
    case 1:
        style.bold = true;
        break;
    case 2:
        style.faint = true;
        break;
    case 3:
    case 23:
        style.italic = code == 3;
        break;
    case 4:
        style.underline = Underline::Single;
        break;
    case 7:
    case 27:
        style.inverse = code == 7;
        break;
    case 8:
    case 28:
        style.hidden = code == 8;
        break;
    case 9:
    case 29:
        style.struckOut = code == 9;
        break;
    case 21:
        style.underline = Underline::Double;
        break;
    case 22:
        style.bold = false;
        style.faint = false;
        break;
    case 24:
        style.underline = Underline::None;
        break;
    case 39:
        style.foreground = Colour::Default;
        break;
    case 49:
        style.background = Colour::Default;
        break;
    case 53:
    case 55:
        style.overline = code == 53;
        break;
    default:
        if (code >= 30 && code <= 37)
            style.foreground = indexedColour(code - 30);
        else if (code >= 40 && code <= 47)
            style.background = indexedColour(code - 40);
        else if (code >= 90 && code <= 97)
            style.foreground = indexedColour(code - 90 + 8);
        else if (code >= 100 && code <= 107)
            style.background = indexedColour(code - 100 + 8);
    }
}

} // namespace

void applyRendition(Style &style, const ControlSequence &sequence)
{
    for (int index = 0; index < std::max(sequence.size, 1);) {
        const int code = sequence.at(index);
        int next = index + 1;
        while (sequence.isSubParameter(next))
            ++next;

        if (code == 38 || code == 48 || code == 58) {
            // The underline's own colour (58) is not kept, but its parts must not be taken for other codes.
            const std::optional<Colour> colour = readExtendedColour(sequence, index, next);
            if (colour && code == 38)
                style.foreground = *colour;
            else if (colour && code == 48)
                style.background = *colour;
        } else if (code == 4 && next > index + 1) {
            const int shape = sequence.at(index + 1);
            if (shape <= static_cast<int>(Underline::Dashed))
                style.underline = static_cast<Underline>(shape);
        } else {
            applyPlainRendition(style, code);
        }
        index = next;
    }
}

} // namespace sandpiper::terminal
