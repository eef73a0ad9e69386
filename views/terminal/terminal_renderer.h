#pragma once

#include "core/terminal/line.h"
#include "core/terminal/modes.h"
#include "views/terminal/glyph_cache.h"

#include <QFont>
#include <QPalette>

#include <array>

class QPainter;

namespace sandpiper {

/// Draws lines of cells. Each glyph is placed on its own cell, so that no ligature, fallback font or right-to-left
/// text can move a column.
class TerminalRenderer
{
public:
    /// The columns from `first` up to `end`.
    struct Columns
    {
        int first = 0;
        int end = 0;
    };

    explicit TerminalRenderer(int fontPixels);

    QSize cellSize() const { return m_cellSize; }
    const QFont &font() const { return m_faces.front().font(); }
    void setPalette(const QPalette &palette) { m_palette = palette; }

    /// `origin` is the top left corner of the line's first cell. The default background must be there already.
    void drawLine(QPainter &painter, QPoint origin, const terminal::Line &line) const;
    /// Draws over a line that has been drawn, to mark some of it.
    void drawHighlight(QPainter &painter, QPoint origin, const terminal::Line &line, Columns columns,
                       const QColor &background, const QColor &text) const;
    void drawCursor(QPainter &painter, QPoint origin, const terminal::Line &line, int column,
                    terminal::CursorShape shape, bool focused) const;
    /// Draws the text that an input method is composing.
    void drawPreedit(QPainter &painter, QPoint origin, const QString &text) const;

private:
    QRect area(QPoint origin, Columns columns) const;
    void drawSpan(QPainter &painter, QPoint origin, const terminal::Line &line, Columns span,
                  terminal::Style style) const;
    void drawDecorations(QPainter &painter, const QRect &span, terminal::Style style, const QColor &colour) const;

    /// Regular, bold, italic and bold italic.
    mutable std::array<GlyphCache, 4> m_faces;
    QPalette m_palette;
    QSize m_cellSize;
    int m_baseline = 0;
};

} // namespace sandpiper
