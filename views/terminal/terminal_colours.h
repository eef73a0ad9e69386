#pragma once

#include "core/terminal/style.h"

#include <QColor>
#include <QPalette>
#include <QTextCharFormat>

namespace sandpiper {

struct TerminalColours
{
    QColor foreground;
    QColor background;
};

/// Returns the colours to draw a style in. The palette gives the defaults (Text on Base) and selects the light or the
/// dark set of the 16 named colours.
TerminalColours exactColours(const terminal::Style &style, const QPalette &palette);

/// Returns the colours for text that must be read. A program cannot know the theme, and may well ask for white on a
/// light one, so a foreground that would vanish into the background is moved away from it.
TerminalColours readableColours(const terminal::Style &style, const QPalette &palette);

/// Returns a style as a rich-text format. Default colours are left unset, so they follow the widget.
QTextCharFormat charFormat(const terminal::Style &style, const QPalette &palette);

} // namespace sandpiper
