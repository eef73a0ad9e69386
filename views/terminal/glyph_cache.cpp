#include "views/terminal/glyph_cache.h"

#include <QGlyphRun>
#include <QTextLayout>

#include <algorithm>

namespace sandpiper {

GlyphCache::GlyphCache(const QFont &font)
    : m_font(font)
{}

GlyphCache::Glyph GlyphCache::find(char32_t character)
{
    constexpr std::size_t maxGlyphs = 30'000;
    if (const auto known = m_glyphs.find(character); known != m_glyphs.end())
        return known->second;
    if (m_glyphs.size() == maxGlyphs)
        m_glyphs.clear();
    return m_glyphs[character] = layOut(character);
}

GlyphCache::Glyph GlyphCache::layOut(char32_t character)
{
    QTextLayout layout(QString::fromUcs4(&character, 1), m_font);
    layout.beginLayout();
    const qreal advance = [&layout] {
        QTextLine line = layout.createLine();
        line.setNumColumns(2);
        return line.horizontalAdvance();
    }();
    layout.endLayout();
    const QList<QGlyphRun> runs = layout.glyphRuns();
    if (runs.size() != 1 || runs.front().glyphIndexes().size() != 1)
        return {};

    const auto number = std::ranges::find(m_rawFonts, runs.front().rawFont()) - m_rawFonts.begin();
    if (number == std::ssize(m_rawFonts))
        m_rawFonts.push_back(runs.front().rawFont());
    return {static_cast<int>(number), runs.front().glyphIndexes().front(), advance};
}

} // namespace sandpiper
