#pragma once

#include <QSet>
#include <QStringList>

namespace sandpiper {

/// Describes as much of a language as is needed to highlight it.
struct Language
{
    /// Text from an opening mark to a closing one, or to the end of the line if there is none.
    struct Span
    {
        enum Kind { Comment, Text };

        Kind kind = Comment;
        QString opening;
        QString closing;
        bool crossesLines = false;
    };

    QStringList names; ///< Endings of files, whole names of files, and interpreters. In lower case.
    std::vector<Span> spans;
    QSet<QString> keywords;
    bool marksKeys = false; ///< What stands before a colon or an equals sign is a name.
};

/// Detects the language from the file's name, or from the interpreter on its first line. Returns null if it is unknown.
[[nodiscard]] const Language *languageOf(const std::string &fileName, const QString &text);

} // namespace sandpiper
