#pragma once

#include <QFont>
#include <QRawFont>

#include <array>
#include <unordered_map>
#include <vector>

namespace sandpiper {

/// Caches which glyph, of one font or of its fallbacks, draws each character. Laying a character out afresh at each
/// painting would take a hundred times as long as drawing it.
class GlyphCache
{
public:
    struct Glyph
    {
        int font = -1; ///< -1 if it takes no glyph, or several.
        quint32 index = 0;
        qreal advance = 0;
    };

    explicit GlyphCache(const QFont &font = {});

    [[nodiscard]] const QFont &font() const { return m_font; }
    [[nodiscard]] const QRawFont &rawFont(int number) const { return m_rawFonts[number]; }
    [[nodiscard]] Glyph find(char32_t character);

private:
    [[nodiscard]] Glyph layOut(char32_t character);

    QFont m_font;
    std::vector<QRawFont> m_rawFonts;
    std::unordered_map<char32_t, Glyph> m_glyphs;
};

} // namespace sandpiper
