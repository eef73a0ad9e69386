#pragma once

#include "views/code/languages.h"
#include "views/common/theme.h"

namespace sandpiper {

struct SyntaxSpan
{
    int start = 0;
    int length = 0;
    Tone tone = Tone::Plain;
};

/// Finds comments, strings, numbers and keywords in one pass over each line, so no file can make it slow.
class SyntaxScanner
{
public:
    static constexpr int plainState = -1;

    /// `state` is what state() was after the line before.
    explicit SyntaxScanner(const Language &language, int state = plainState)
        : m_language(language)
        , m_state(state)
    {}

    [[nodiscard]] std::vector<SyntaxSpan> scan(QStringView line);
    [[nodiscard]] int state() const { return m_state; }

private:
    // Each takes what starts at `start`, and returns where it ends.
    int takeSpan(QStringView line, int start, int textStart, int span);
    int takeWord(QStringView line, int start);

    [[nodiscard]] int spanOpeningAt(QStringView line, int at) const;
    [[nodiscard]] bool isKeyEndingAt(QStringView line, int end) const;

    const Language &m_language;
    int m_state; ///< The comment or string that is still open.
    std::vector<SyntaxSpan> m_found;
};

} // namespace sandpiper
