#include "views/code/diff_rows.h"

#include <algorithm>

namespace sandpiper {
namespace {

class DiffLayout
{
public:
    DiffLayout(const DiffDocument &document, const DiffOptions &options)
        : m_document(document)
        , m_options(options)
    {
        const auto hunks = static_cast<int>(document.hunks.size());
        for (int hunk = 0; hunk < hunks; ++hunk) {
            addGap(hunk, document.hunks[hunk].firstAfter);
            addHunk(hunk);
        }
        addGap(hunks, static_cast<int>(document.after.size()));
    }

    std::vector<DiffRow> rows;

private:
    void addGap(int hunk, int end)
    {
        const auto isWithin = [&](const DiffNote &note) {
            return !note.isDeleted && note.line >= m_after && note.line < end;
        };
        const auto widenings = m_options.widenings.find(hunk);
        const bool isWhole = m_document.hunks.empty() || std::ranges::any_of(m_options.notes, isWithin);
        const int context = widenings == m_options.widenings.end() ? 0 : widenings->second * DiffOptions::contextStep;
        const int atTop = hunk > 0 ? context : 0;
        const int atBottom = std::cmp_less(hunk, m_document.hunks.size()) ? context : 0;
        if (const int hidden = end - m_after - atTop - atBottom; hidden > 0 && !isWhole) {
            addUnchanged(m_after + atTop);
            rows.push_back({.kind = DiffRow::Gap, .hunk = hunk, .part = hidden});
            m_before += hidden;
            m_after += hidden;
        }
        addUnchanged(end);
    }

    void addUnchanged(int end)
    {
        while (m_after < end)
            addLine({.before = m_before++, .after = m_after++});
    }

    void addHunk(int hunk)
    {
        const std::vector<DiffLine> &lines =
            m_options.ignoresWhitespace ? m_document.withoutWhitespace[hunk] : m_document.hunks[hunk].lines;
        const bool isChanged =
            std::ranges::any_of(lines, [](const DiffLine &line) { return line.kind != DiffLine::Same; });
        rows.push_back({.kind = DiffRow::Heading, .hunk = hunk, .isChanged = isChanged});
        for (auto line = lines.begin(); line != lines.end();) {
            const auto added =
                std::find_if(line, lines.end(), [](const DiffLine &one) { return one.kind != DiffLine::Deleted; });
            const auto end =
                std::find_if(added, lines.end(), [](const DiffLine &one) { return one.kind != DiffLine::Added; });
            if (line == end) {
                if (isChanged)
                    addLine({DiffRow::Line, hunk, line->before, line->after});
                ++line;
                continue;
            }
            for (auto older = line, newer = added; older != added || newer != end;) {
                const int before = older != added ? older++->before : -1;
                const int after = newer != end && (m_options.isSideBySide || before < 0) ? newer++->after : -1;
                addLine({DiffRow::Line, hunk, before, after, true});
            }
            line = end;
        }
        for (const DiffLine &line : lines) {
            m_before += line.before >= 0 ? 1 : 0;
            m_after += line.after >= 0 ? 1 : 0;
        }
    }

    void addLine(DiffRow row)
    {
        const qsizetype length = std::max(row.before < 0 ? 0 : m_document.before[row.before].text.size(),
                                          row.after < 0 ? 0 : m_document.after[row.after].text.size());
        for (; row.part == 0 || qsizetype{row.part} * DiffRow::maxLength < length; ++row.part)
            rows.push_back(row);
        for (int place = 0; place < std::ssize(m_options.notes); ++place) {
            if (const DiffNote &note = m_options.notes[place]; note.line == (note.isDeleted ? row.before : row.after))
                rows.push_back({DiffRow::Note, row.hunk, note.isDeleted ? note.line : -1,
                                note.isDeleted ? -1 : note.line, false, place});
        }
    }

    const DiffDocument &m_document;
    const DiffOptions &m_options;
    int m_before = 0; ///< The next line of each version.
    int m_after = 0;
};

} // namespace

std::vector<DiffRow> rowsOf(const DiffDocument &document, const DiffOptions &options)
{
    return DiffLayout(document, options).rows;
}

} // namespace sandpiper
