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

/// With commas, semicolons or tabs: whichever the first line has most of.
[[nodiscard]] CsvTable parseCsv(std::string_view text);

/// One value a line. Nothing if it is not JSON, or is nested too deeply.
[[nodiscard]] std::optional<std::string> indentJson(std::string_view text);

/// Sixteen bytes a line, numbered from `offset`.
[[nodiscard]] std::string hexDump(std::string_view bytes, std::uint64_t offset);

} // namespace sandpiper
