#pragma once

#include "views/sessions/session_columns.h"

namespace sandpiper {

/// Some sessions' values, taken at one moment and written for a spreadsheet: numbers are bare, an unknown value is an
/// empty cell, and no text can be taken for a formula. Once made, it is safe on any thread.
class TableExport
{
public:
    TableExport(const std::vector<const SessionRow *> &sessions, const std::vector<SessionColumn::Id> &columns);

    [[nodiscard]] std::string asCsv() const;

    /// Returns the table with tabs between the cells, as spreadsheets paste it.
    [[nodiscard]] std::string forClipboard() const;

private:
    std::vector<std::vector<std::string>> m_lines; ///< The first names the columns.
};

} // namespace sandpiper
