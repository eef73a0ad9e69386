#include "views/code/syntax.h"

#include <utility>

namespace sandpiper {
namespace {

bool isPartOfName(QChar letter)
{
    return letter.isLetterOrNumber() || letter == '_';
}

} // namespace

std::vector<SyntaxSpan> SyntaxScanner::scan(QStringView line)
{
    const int open = std::exchange(m_state, plainState);
    int at = open == plainState ? 0 : takeSpan(line, 0, 0, open);
    while (at < line.size()) {
        if (isPartOfName(line[at]))
            at = takeWord(line, at);
        else if (const int span = spanOpeningAt(line, at); span != plainState)
            at = takeSpan(line, at, at + static_cast<int>(m_language.spans[span].opening.size()), span);
        else
            ++at;
    }
    return std::exchange(m_found, {});
}

int SyntaxScanner::spanOpeningAt(QStringView line, int at) const
{
    // Neither $# nor a fragment of an address is a comment, and an apostrophe in a setting begins no string.
    const bool followsSpace = at == 0 || line[at - 1].isSpace();
    if (!followsSpace && (line[at] == '#' || (m_language.marksKeys && isPartOfName(line[at - 1]))))
        return plainState;
    for (int span = 0; span < std::ssize(m_language.spans); ++span) {
        if (line.sliced(at).startsWith(m_language.spans[span].opening))
            return span;
    }
    return plainState;
}

bool SyntaxScanner::isKeyEndingAt(QStringView line, int end) const
{
    const QStringView next = line.mid(end, 3).trimmed();
    return m_language.marksKeys && (next.startsWith('=') || (next.startsWith(':') && !next.startsWith(u"://")));
}

int SyntaxScanner::takeSpan(QStringView line, int start, int textStart, int span)
{
    const Language::Span &marks = m_language.spans.at(span);
    const bool isText = marks.kind == Language::Span::Text;
    const auto length = static_cast<int>(line.size());
    int end = marks.closing.isEmpty() ? length : textStart;
    while (end < length && !line.sliced(end).startsWith(marks.closing))
        end += isText && line[end] == '\\' ? 2 : 1;
    if (end >= length && marks.crossesLines)
        m_state = span;
    end = std::min(end + static_cast<int>(marks.closing.size()), length);

    m_found.push_back({start, end - start, !isText ? Tone::Muted : isKeyEndingAt(line, end) ? Tone::Busy : Tone::Good});
    return end;
}

int SyntaxScanner::takeWord(QStringView line, int start)
{
    int end = start;
    while (end < line.size() && (isPartOfName(line[end]) || (m_language.marksKeys && line[end] == '-')))
        ++end;
    if (line[start].isDigit())
        m_found.push_back({start, end - start, Tone::Warning});
    else if (isKeyEndingAt(line, end))
        m_found.push_back({start, end - start, Tone::Busy});
    else if (m_language.keywords.contains(line.sliced(start, end - start).toString()))
        m_found.push_back({start, end - start, Tone::Asleep});
    return end;
}

} // namespace sandpiper
