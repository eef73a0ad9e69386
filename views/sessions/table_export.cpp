#include "views/sessions/table_export.h"

#include "core/base/text.h"
#include "core/store/csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace sandpiper {
namespace {

std::string exportedValue(const SessionColumn &column, const SessionRow &row, Timestamp at)
{
    const std::optional<double> number = column.number(row, at);
    return number ? fmt::format("{}", std::round(*number * 10) / 10) : column.text(row);
}

/// A spreadsheet takes a pasted cell that opens with a quote to run on to the next quote.
std::string pastedCell(const std::string &text)
{
    return text.starts_with('"') ? csvCell(text) : withoutFormulas(text);
}

template <typename WriteCell>
std::string writeLines(const std::vector<std::vector<std::string>> &lines, WriteCell writeCell,
                       std::string_view between, std::string_view end)
{
    std::string text;
    for (std::vector<std::string> cells : lines) {
        std::ranges::transform(cells, cells.begin(), writeCell);
        text += joined(cells, between);
        text += end;
    }
    return text;
}

} // namespace

TableExport::TableExport(const std::vector<const SessionRow *> &sessions, const std::vector<SessionColumn::Id> &columns)
    : m_lines(sessions.size() + 1)
{
    const Timestamp moment = now();
    for (const SessionColumn::Id id : columns) {
        const SessionColumn &column = SessionColumn::at(id);
        m_lines.front().push_back(std::string(column.storedName) + (column.isNumber() ? column.unit : ""));
        for (size_t place = 0; place < sessions.size(); ++place)
            m_lines[place + 1].push_back(exportedValue(column, *sessions[place], moment));
    }
}

std::string TableExport::asCsv() const
{
    return std::string(csvByteOrderMark) + writeLines(m_lines, csvCell, ",", "\r\n");
}

std::string TableExport::forClipboard() const
{
    return writeLines(m_lines, pastedCell, "\t", "\n");
}

} // namespace sandpiper
