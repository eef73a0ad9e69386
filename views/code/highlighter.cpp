#include "views/code/highlighter.h"

#include "views/common/theme.h"

namespace sandpiper {
namespace {

constexpr int noSpan = -1;

bool isPartOfName(QChar letter)
{
    return letter.isLetterOrNumber() || letter == '_';
}

} // namespace

void Highlighter::followTheme()
{
    if (m_language && m_colouredFor != Theme::colours().page)
        rehighlight();
}

void Highlighter::highlightBlock(const QString &line)
{
    m_colouredFor = Theme::colours().page;
    setCurrentBlockState(noSpan);
    if (!m_language)
        return;
    int at = previousBlockState() == noSpan ? 0 : colourSpan(line, 0, 0, previousBlockState());
    while (at < line.size()) {
        if (isPartOfName(line[at]))
            at = colourWord(line, at);
        else if (const int span = spanOpeningAt(line, at); span != noSpan)
            at = colourSpan(line, at, at + static_cast<int>(m_language->spans[span].opening.size()), span);
        else
            ++at;
    }
}

int Highlighter::spanOpeningAt(QStringView line, int at) const
{
    // Neither $# nor a fragment of an address is a comment, and an apostrophe in a setting begins no string.
    const bool followsSpace = at == 0 || line[at - 1].isSpace();
    if (!followsSpace && (line[at] == '#' || (m_language->marksKeys && isPartOfName(line[at - 1]))))
        return noSpan;
    for (int span = 0; span < std::ssize(m_language->spans); ++span) {
        if (line.sliced(at).startsWith(m_language->spans[span].opening))
            return span;
    }
    return noSpan;
}

bool Highlighter::isKeyEndingAt(QStringView line, int end) const
{
    const QStringView next = line.mid(end, 3).trimmed();
    return m_language->marksKeys && (next.startsWith('=') || (next.startsWith(':') && !next.startsWith(u"://")));
}

int Highlighter::colourSpan(QStringView line, int start, int textStart, int span)
{
    const Language::Span &marks = m_language->spans.at(span);
    const bool isText = marks.kind == Language::Span::Text;
    const auto length = static_cast<int>(line.size());
    int end = marks.closing.isEmpty() ? length : textStart;
    while (end < length && !line.sliced(end).startsWith(marks.closing))
        end += isText && line[end] == '\\' ? 2 : 1;
    if (end >= length && marks.crossesLines)
        setCurrentBlockState(span);
    end = std::min(end + static_cast<int>(marks.closing.size()), length);

    const ThemeColours &colours = Theme::colours();
    setFormat(start, end - start, !isText ? colours.muted : isKeyEndingAt(line, end) ? colours.accent : colours.good);
    return end;
}

int Highlighter::colourWord(QStringView line, int start)
{
    int end = start;
    while (end < line.size() && (isPartOfName(line[end]) || (m_language->marksKeys && line[end] == '-')))
        ++end;
    const ThemeColours &colours = Theme::colours();
    if (line[start].isDigit())
        setFormat(start, end - start, colours.warning);
    else if (isKeyEndingAt(line, end))
        setFormat(start, end - start, colours.accent);
    else if (m_language->keywords.contains(line.sliced(start, end - start).toString()))
        setFormat(start, end - start, colours.asleep);
    return end;
}

} // namespace sandpiper
