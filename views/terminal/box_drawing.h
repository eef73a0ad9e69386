#pragma once

class QColor;
class QPainter;
class QRect;

namespace sandpiper {

/// Returns whether a character is one of the lines and blocks that are drawn as shapes. A font's own glyphs do not fill
/// a cell exactly, and would leave gaps in frames and bars.
bool isBoxCharacter(char32_t character);

void drawBoxCharacter(QPainter &painter, const QRect &cell, char32_t character, const QColor &colour);

} // namespace sandpiper
