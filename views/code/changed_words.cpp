#include "views/code/changed_words.h"

#include <algorithm>

namespace sandpiper {
namespace {

/// Splits a line into names, runs of blanks and single signs.
std::vector<QStringView> wordsIn(QStringView line)
{
    const auto kindOf = [](QChar letter) {
        return letter.isSpace() ? 1 : letter.isLetterOrNumber() || letter == '_' || letter.isSurrogate() ? 2 : 0;
    };
    std::vector<QStringView> words;
    while (!line.isEmpty()) {
        qsizetype length = 1;
        while (length < line.size() && kindOf(line[0]) != 0 && kindOf(line[length]) == kindOf(line[0]))
            ++length;
        words.push_back(line.first(length));
        line = line.sliced(length);
    }
    return words;
}

void markWord(std::vector<TextRange> &ranges, QStringView line, QStringView word)
{
    const auto start = static_cast<int>(word.data() - line.data());
    if (ranges.empty() || ranges.back().start + ranges.back().length < start)
        ranges.push_back({start, 0});
    ranges.back().length += static_cast<int>(word.size());
}

} // namespace

ChangedWords changedWordsBetween(QStringView before, QStringView after)
{
    constexpr size_t maxPairs = 40'000;
    const std::vector<QStringView> older = wordsIn(before);
    const std::vector<QStringView> newer = wordsIn(after);
    const size_t width = newer.size() + 1;
    if ((older.size() + 1) * width > maxPairs)
        return {};

    // Each cell has how many characters the two lines can share from those words on.
    std::vector<qsizetype> shared((older.size() + 1) * width);
    for (size_t row = older.size(); row-- > 0;) {
        for (size_t column = newer.size(); column-- > 0;) {
            const size_t cell = row * width + column;
            shared[cell] = older[row] == newer[column] ? shared[cell + width + 1] + older[row].size()
                                                       : std::max(shared[cell + width], shared[cell + 1]);
        }
    }
    ChangedWords changed;
    if (shared[0] * 3 < std::min(before.size(), after.size()))
        return changed;
    for (size_t row = 0, column = 0; row < older.size() || column < newer.size();) {
        const size_t cell = row * width + column;
        if (row < older.size() && column < newer.size() && older[row] == newer[column]) {
            ++row;
            ++column;
        } else if (column == newer.size() || (row < older.size() && shared[cell + width] >= shared[cell + 1])) {
            markWord(changed.before, before, older[row++]);
        } else {
            markWord(changed.after, after, newer[column++]);
        }
    }
    return changed;
}

} // namespace sandpiper
