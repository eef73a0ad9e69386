#pragma once

#include <QString>

#include <vector>

namespace sandpiper {

struct TextRange
{
    int start = 0;
    int length = 0;

    bool operator==(const TextRange &) const = default;
};

struct ChangedWords
{
    std::vector<TextRange> before;
    std::vector<TextRange> after;
};

/// Returns the words in which two versions of a line differ, or none if they have too little in common for that to
/// help.
[[nodiscard]] ChangedWords changedWordsBetween(QStringView before, QStringView after);

} // namespace sandpiper
