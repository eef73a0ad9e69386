#pragma once

#include "views/code/diff_document.h"

#include <map>

namespace sandpiper {

/// A reviewer's words about one line.
struct DiffNote
{
    int line = 0;           ///< From zero.
    bool isDeleted = false; ///< The line is the earlier version's.
    QString text;

    bool operator==(const DiffNote &) const = default;
};

struct DiffRow
{
    enum Kind { Heading, Line, Gap, Note };

    /// A long line goes on in the next row, because cutting it would let a change hide at its end.
    static constexpr int maxLength = 1000;

    Kind kind = Line;
    int hunk = -1;   ///< For a gap, the hunk that follows it. Unchanged lines outside the hunks have none.
    int before = -1; ///< The line that it shows of each version, if any.
    int after = -1;
    bool isChanged = false; ///< For a heading, whether more than ignored whitespace changes.
    int part = 0;           ///< Which part of a long line it has; how many lines a gap hides; which note it is.
};

struct DiffOptions
{
    /// Each widening of a gap shows this many more lines at each of its edges.
    static constexpr int contextStep = 20;

    bool isSideBySide = false;
    bool ignoresWhitespace = false;
    std::map<int, int> widenings; ///< By DiffRow::hunk.
    std::vector<DiffNote> notes;
};

[[nodiscard]] std::vector<DiffRow> rowsOf(const DiffDocument &document, const DiffOptions &options);

} // namespace sandpiper
