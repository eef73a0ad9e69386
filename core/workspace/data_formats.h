#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// Lays data out for reading. Nothing here changes a value.
namespace sandpiper {

struct CsvTable
{
    static constexpr size_t maxColumns = 200;
    static constexpr size_t maxCellLength = 1000;

    std::vector<std::vector<std::string>> rows;
    size_t columns = 0;
    bool isTruncated = false; ///< Columns or the ends of cells were left out.
};

/// Parses CSV separated by commas, semicolons or tabs, whichever the first line has most of.
[[nodiscard]] CsvTable parseCsv(std::string_view text);

/// Indents JSON to one value per line. Returns nullopt if the text is not JSON, or is nested too deeply.
[[nodiscard]] std::optional<std::string> indentJson(std::string_view text);

/// Formats sixteen bytes per line, numbered from `offset`.
[[nodiscard]] std::string hexDump(std::string_view bytes, std::uint64_t offset);

} // namespace sandpiper
