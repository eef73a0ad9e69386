#include "views/code/highlighter.h"

#include "views/code/syntax.h"

namespace sandpiper {

void Highlighter::followTheme()
{
    if (m_language && m_colouredFor != Theme::colours().page)
        rehighlight();
}

void Highlighter::highlightBlock(const QString &line)
{
    m_colouredFor = Theme::colours().page;
    setCurrentBlockState(SyntaxScanner::plainState);
    if (!m_language)
        return;
    SyntaxScanner scanner(*m_language, previousBlockState());
    for (const SyntaxSpan &span : scanner.scan(line))
        setFormat(span.start, span.length, Theme::colours().of(span.tone));
    setCurrentBlockState(scanner.state());
}

} // namespace sandpiper
