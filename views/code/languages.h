#pragma once

#include <QSet>
#include <QStringList>

namespace sandpiper {

/// As much of a language as it takes to colour it.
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

/// From the file's name, or the interpreter that its text begins with. Null if it is none that we know.
[[nodiscard]] const Language *languageOf(const std::string &fileName, const QString &text);

} // namespace sandpiper
