#include "views/terminal/terminal_colours.h"

#include <algorithm>
#include <array>
#include <utility>

namespace sandpiper {
namespace {

// Black, red, green, yellow, blue, magenta, cyan and white; then their bright forms.
constexpr std::array<QRgb, 16> ansiColoursOnDark{
    0x1c2026, 0xee6d6d, 0x62c073, 0xdcb458, 0x5f9ff0, 0xc586e0, 0x4dbfc7, 0xc5cad3,
    0x7b8494, 0xff9191, 0x88dc96, 0xf2d17e, 0x8cbcff, 0xdca8f2, 0x7bdce2, 0xffffff,
};
constexpr std::array<QRgb, 16> ansiColoursOnLight{
    0x1c2026, 0xbd2c2c, 0x1d7a36, 0x8c6400, 0x1f5cc2, 0x8f3cb3, 0x0e7580, 0xcfd3da,
    0x667080, 0xd84040, 0x259143, 0xa87900, 0x3675e0, 0xa853cc, 0x148c99, 0xffffff,
};

/// Relative luminance, with a square standing in for the sRGB curve because this runs for every span painted.
float approximateLuminance(const QColor &colour)
{
    const auto linear = [](float channel) { return channel * channel; };
    return 0.2126F * linear(colour.redF()) + 0.7152F * linear(colour.greenF()) + 0.0722F * linear(colour.blueF());
}

float terminalContrast(const QColor &one, const QColor &other)
{
    const float ratio = (approximateLuminance(one) + 0.05F) / (approximateLuminance(other) + 0.05F);
    return std::max(ratio, 1 / ratio);
}

QColor blendTerminalColour(const QColor &from, const QColor &to, int percent)
{
    const auto blend = [percent](int start, int end) { return start + (end - start) * percent / 100; };
    return {blend(from.red(), to.red()), blend(from.green(), to.green()), blend(from.blue(), to.blue())};
}

QColor numberedTerminalColour(int index, const QPalette &palette)
{
    if (index < 16) {
        const bool dark = palette.color(QPalette::Base).lightness() < 128;
        return QColor::fromRgb((dark ? ansiColoursOnDark : ansiColoursOnLight)[index]);
    }
    if (index >= 232) {
        const int grey = 8 + 10 * (index - 232);
        return {grey, grey, grey};
    }
    const int cube = index - 16;
    const auto level = [](int step) { return step == 0 ? 0 : 55 + 40 * step; };
    return {level(cube / 36), level(cube / 6 % 6), level(cube % 6)};
}

QColor resolveTerminalColour(terminal::Colour colour, const QPalette &palette, QPalette::ColorRole defaultRole)
{
    if (colour == terminal::Colour::Default)
        return palette.color(defaultRole);
    if (terminal::colourKind(colour) == terminal::Colour::Rgb)
        return QColor::fromRgb(terminal::colourValue(colour));
    return numberedTerminalColour(static_cast<int>(terminal::colourValue(colour)), palette);
}

QTextCharFormat::UnderlineStyle richTextUnderline(terminal::Underline underline)
{
    switch (underline) {
    case terminal::Underline::Curly:
        return QTextCharFormat::WaveUnderline;
    case terminal::Underline::Dotted:
        return QTextCharFormat::DotLine;
    case terminal::Underline::Dashed:
        return QTextCharFormat::DashUnderline;
    default:
        return QTextCharFormat::SingleUnderline;
    }
}

} // namespace

TerminalColours exactColours(const terminal::Style &style, const QPalette &palette)
{
    TerminalColours colours{resolveTerminalColour(style.foreground, palette, QPalette::Text),
                            resolveTerminalColour(style.background, palette, QPalette::Base)};
    if (style.inverse)
        std::swap(colours.foreground, colours.background);
    if (style.faint)
        colours.foreground = blendTerminalColour(colours.foreground, colours.background, 35);
    return colours;
}

TerminalColours readableColours(const terminal::Style &style, const QPalette &palette)
{
    constexpr float minimumContrast = 3;
    TerminalColours colours = exactColours(style, palette);
    if (style.foreground == terminal::Colour::Default && !style.inverse && !style.faint) {
        // On a coloured background the theme's other extreme often reads better than a grey would.
        const QColor opposite = palette.color(QPalette::Base);
        if (terminalContrast(opposite, colours.background) > terminalContrast(colours.foreground, colours.background))
            colours.foreground = opposite;
    }
    const QColor wanted = colours.foreground;
    const QColor extreme = approximateLuminance(colours.background) < 0.2F ? Qt::white : Qt::black;
    for (int percent = 10; percent <= 100; percent += 10) {
        if (terminalContrast(colours.foreground, colours.background) >= minimumContrast)
            break;
        colours.foreground = blendTerminalColour(wanted, extreme, percent);
    }
    return colours;
}

QTextCharFormat charFormat(const terminal::Style &style, const QPalette &palette)
{
    // Concealed text is shown all the same: whoever reads a log is there to see everything in it.
    const TerminalColours colours = readableColours(style, palette);
    QTextCharFormat format;
    if (style.foreground != terminal::Colour::Default || colours.foreground != palette.color(QPalette::Text))
        format.setForeground(colours.foreground);
    if (style.background != terminal::Colour::Default || style.inverse)
        format.setBackground(colours.background);
    if (style.bold)
        format.setFontWeight(QFont::Bold);
    if (style.italic)
        format.setFontItalic(true);
    if (style.underline != terminal::Underline::None)
        format.setUnderlineStyle(richTextUnderline(style.underline));
    if (style.struckOut)
        format.setFontStrikeOut(true);
    if (style.overline)
        format.setFontOverline(true);
    return format;
}

} // namespace sandpiper
