#pragma once

#include "views/code/languages.h"

#include <QSyntaxHighlighter>

namespace sandpiper {

/// Colours comments, strings, numbers and keywords in one pass over each line, so no file can make it slow.
class Highlighter : public QSyntaxHighlighter
{
    Q_OBJECT

public:
    using QSyntaxHighlighter::QSyntaxHighlighter;

    /// Sets the language for the text that is set next. Null turns highlighting off.
    void setLanguage(const Language *language) { m_language = language; }

    void followTheme();

protected:
    void highlightBlock(const QString &line) override;

private:
    // Each colours what starts at `start`, and returns where it ends.
    int colourSpan(QStringView line, int start, int textStart, int span);
    int colourWord(QStringView line, int start);

    [[nodiscard]] int spanOpeningAt(QStringView line, int at) const;
    [[nodiscard]] bool isKeyEndingAt(QStringView line, int end) const;

    const Language *m_language = nullptr;
    QColor m_colouredFor; ///< The background that the colours were chosen for.
};

} // namespace sandpiper
