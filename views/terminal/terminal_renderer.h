#pragma once

#include "core/terminal/line.h"
#include "core/terminal/modes.h"

#include <QFont>
#include <QPalette>
#include <QRawFont>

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

    TerminalRenderer();

    QSize cellSize() const { return m_cellSize; }
    const QFont &font() const { return m_faces.front().font; }
    void setPalette(const QPalette &palette) { m_palette = palette; }

    /// `origin` is the top left corner of the line's first cell. The default background must be there already.
    void drawLine(QPainter &painter, QPoint origin, const terminal::Line &line, Columns selected) const;
    void drawCursor(QPainter &painter, QPoint origin, const terminal::Line &line, int column,
                    terminal::CursorShape shape, bool focused) const;
    /// Draws the text that an input method is composing.
    void drawPreedit(QPainter &painter, QPoint origin, const QString &text) const;

private:
    /// One of regular, bold, italic and bold italic, with its ASCII glyphs looked up once.
    struct Face
    {
        QFont font;
        QRawFont rawFont;
        QList<quint32> asciiGlyphs;
    };

    QRect area(QPoint origin, Columns columns) const;
    void drawSpan(QPainter &painter, QPoint origin, const terminal::Line &line, Columns span,
                  terminal::Style style) const;
    void drawDecorations(QPainter &painter, const QRect &span, terminal::Style style, const QColor &colour) const;

    std::array<Face, 4> m_faces;
    QPalette m_palette;
    QSize m_cellSize;
    int m_baseline = 0;
};

} // namespace sandpiper
