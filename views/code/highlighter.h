#pragma once

#include "views/code/languages.h"

#include <QSyntaxHighlighter>

namespace sandpiper {

/// Colours a document with what a SyntaxScanner finds.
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
    const Language *m_language = nullptr;
    QColor m_colouredFor; ///< The background that the colours were chosen for.
};

} // namespace sandpiper
