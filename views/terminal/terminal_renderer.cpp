#include "views/terminal/terminal_renderer.h"

#include "views/terminal/box_drawing.h"
#include "views/terminal/terminal_colours.h"

#include <QFontDatabase>
#include <QGlyphRun>
#include <QPainter>

#include <QVarLengthArray>
#include <algorithm>

namespace sandpiper {
namespace {

QFont terminalGridFont(int pixels)
{
    const QString preferred = QStringLiteral("JetBrains Mono");
    QFont font =
        QFontDatabase::hasFamily(preferred) ? QFont(preferred) : QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setStyleHint(QFont::Monospace);
    font.setPixelSize(pixels);
    return font;
}

terminal::Colour toTerminalColour(const QColor &colour)
{
    return terminal::rgbColour(colour.red(), colour.green(), colour.blue());
}

/// Calls `visit(columns, style)` for each run of cells that look alike.
template <typename Visit>
void forEachTerminalSpan(const terminal::Line &line, const Visit &visit)
{
    for (int first = 0; first < line.length();) {
        const terminal::Style style = line.at(first).style;
        int end = first + 1;
        while (end < line.length() && line.at(end).style == style)
            ++end;
        visit(TerminalRenderer::Columns{first, end}, style);
        first = end;
    }
}

} // namespace

TerminalRenderer::TerminalRenderer(int fontPixels)
{
    const QFont regular = terminalGridFont(fontPixels);
    for (std::size_t index = 0; index < m_faces.size(); ++index) {
        QFont face = regular;
        face.setBold((index & 1U) != 0);
        face.setItalic((index & 2U) != 0);
        m_faces[index] = GlyphCache(face);
    }

    const QFontMetricsF metrics(regular);
    m_cellSize = QSize(qRound(metrics.horizontalAdvance(u'M')), qRound(metrics.height())).expandedTo({1, 1});
    m_baseline = qRound(metrics.ascent());
}

QRect TerminalRenderer::area(QPoint origin, Columns columns) const
{
    return {origin.x() + columns.first * m_cellSize.width(), origin.y(),
            (columns.end - columns.first) * m_cellSize.width(), m_cellSize.height()};
}

void TerminalRenderer::drawLine(QPainter &painter, QPoint origin, const terminal::Line &line) const
{
    // All backgrounds come first, or one would cut off the italic letter that leans into it.
    forEachTerminalSpan(line, [&](Columns span, terminal::Style style) {
        if (style.background != terminal::Colour::Default || style.inverse)
            painter.fillRect(area(origin, span), exactColours(style, m_palette).background);
    });
    forEachTerminalSpan(line,
                        [&](Columns span, terminal::Style style) { drawSpan(painter, origin, line, span, style); });
}

void TerminalRenderer::drawHighlight(QPainter &painter, QPoint origin, const terminal::Line &line, Columns columns,
                                     const QColor &background, const QColor &text) const
{
    if (columns.first >= columns.end)
        return;
    painter.fillRect(area(origin, columns), m_palette.color(QPalette::Base));
    painter.fillRect(area(origin, columns), background);
    forEachTerminalSpan(line, [&](Columns span, terminal::Style style) {
        // Concealed text shows while it is selected, because it is about to be copied.
        style.hidden = false;
        style.inverse = false;
        style.faint = false;
        style.foreground = toTerminalColour(text);
        style.background = toTerminalColour(background);
        const Columns part{std::max(span.first, columns.first), std::min(span.end, columns.end)};
        if (part.first < part.end)
            drawSpan(painter, origin, line, part, style);
    });
}

void TerminalRenderer::drawCursor(QPainter &painter, QPoint origin, const terminal::Line &line, int column,
                                  terminal::CursorShape shape, bool focused) const
{
    constexpr int thickness = 2;
    const int first = line.at(column).width == 0 ? column - 1 : column;
    const Columns columns{first, first + line.at(first).width};
    const QRect cell = area(origin, columns);
    terminal::Style style = line.at(first).style;
    const QColor colour = readableColours(style, m_palette).foreground;
    if (!focused) {
        painter.setPen(colour);
        painter.drawRect(QRectF(cell).adjusted(0.5, 0.5, -1, -1));
    } else if (shape == terminal::CursorShape::Bar) {
        painter.fillRect(cell.left(), cell.top(), thickness, cell.height(), colour);
    } else if (shape == terminal::CursorShape::Underline) {
        painter.fillRect(cell.adjusted(0, cell.height() - thickness, 0, 0), colour);
    } else {
        painter.fillRect(cell, colour);
        style.foreground = toTerminalColour(exactColours(style, m_palette).background);
        style.background = toTerminalColour(colour);
        style.inverse = false;
        drawSpan(painter, origin, line, columns, style);
    }
}

void TerminalRenderer::drawPreedit(QPainter &painter, QPoint origin, const QString &text) const
{
    QFont underlined = font();
    underlined.setUnderline(true);
    const QSize size(QFontMetrics(underlined).horizontalAdvance(text), m_cellSize.height());
    painter.fillRect(QRect(origin, size), m_palette.color(QPalette::Base));
    painter.setFont(underlined);
    painter.setPen(m_palette.color(QPalette::Text));
    painter.drawText(origin + QPoint(0, m_baseline), text);
}

void TerminalRenderer::drawSpan(QPainter &painter, QPoint origin, const terminal::Line &line, Columns span,
                                terminal::Style style) const
{
    if (style.hidden)
        return;
    GlyphCache &face = m_faces[(style.bold ? 1 : 0) + (style.italic ? 2 : 0)];
    const QColor colour = readableColours(style, m_palette).foreground;
    painter.setPen(colour);

    // Neighbours from the same font are drawn in one call.
    int font = 0;
    QVarLengthArray<quint32> glyphs;
    QVarLengthArray<QPointF> positions;
    const auto flush = [&] {
        if (glyphs.isEmpty())
            return;
        QGlyphRun run;
        run.setRawFont(face.rawFont(font));
        run.setRawData(glyphs.data(), positions.data(), static_cast<int>(glyphs.size()));
        painter.drawGlyphRun(QPointF(0, m_baseline), run);
        glyphs.clear();
        positions.clear();
    };
    for (int column = span.first; column < span.end; ++column) {
        const terminal::Cell cell = line.at(column);
        const char32_t content = cell.content;
        if (content == U' ')
            continue;
        const QRect place = area(origin, {column, column + cell.width});
        if (isBoxCharacter(content)) {
            // Pictures are made of blocks, and their colours must stay as they are.
            const bool isLine = content < U'▀';
            drawBoxCharacter(painter, place, content, isLine ? colour : exactColours(style, m_palette).foreground);
        } else if (const auto glyph = cell.isCluster() ? GlyphCache::Glyph() : face.find(content); glyph.font >= 0) {
            if (glyph.font != font)
                flush();
            font = glyph.font;
            glyphs.append(glyph.index);
            positions.append(place.topLeft()
                             + QPoint(std::max(static_cast<int>(place.width() - glyph.advance) / 2, 0), 0));
        } else {
            painter.setFont(face.font());
            painter.drawText(place.topLeft() + QPoint(0, m_baseline),
                             QString::fromStdU32String(line.characters(column)));
        }
    }
    flush();
    drawDecorations(painter, area(origin, span), style, colour);
}

void TerminalRenderer::drawDecorations(QPainter &painter, const QRect &span, terminal::Style style,
                                       const QColor &colour) const
{
    using terminal::Underline;
    const auto rule = [&](int y) { painter.fillRect(span.left(), span.top() + y, span.width(), 1, colour); };
    if (style.overline)
        rule(0);
    if (style.struckOut)
        rule(m_baseline * 2 / 3);

    const Underline underline = style.underline;
    const int y = std::min(m_baseline + 2, span.height() - 2);
    if (underline == Underline::Single) {
        rule(y);
    } else if (underline == Underline::Double) {
        rule(y - 1);
        rule(y + 1);
    } else if (underline != Underline::None) {
        constexpr std::array wave{0, 1, 1, 0, -1, -1};
        for (int x = span.left(); x <= span.right(); ++x) {
            const bool gap =
                (underline == Underline::Dotted && x % 2 == 1) || (underline == Underline::Dashed && x % 6 >= 4);
            const int offset = underline == Underline::Curly ? wave[x % wave.size()] : 0;
            if (!gap)
                painter.fillRect(x, span.top() + y + offset, 1, 1, colour);
        }
    }
}

} // namespace sandpiper
