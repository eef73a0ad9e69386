#include "core/workspace/data_formats.h"

#include "core/base/formats/json.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

/// Takes one cell from `text`, leaving the separator or line end after it.
std::string takeCsvCell(std::string_view &text, char separator)
{
    std::string cell;
    for (bool isQuoted = text.starts_with('"'); isQuoted;) {
        const size_t end = std::min(text.find('"', 1), text.size());
        cell += text.substr(1, end - 1);
        text.remove_prefix(std::min(end + 1, text.size()));
        isQuoted = text.starts_with('"');
        cell += isQuoted ? "\"" : "";
    }
    const size_t end = std::min(text.find_first_of(std::string{separator, '\r', '\n'}), text.size());
    cell += text.substr(0, end);
    text.remove_prefix(end);
    return cell;
}

size_t lengthOfJsonString(std::string_view text)
{
    size_t end = 1;
    while (text[end] != '"')
        end += text[end] == '\\' ? 2 : 1;
    return end + 1;
}

} // namespace

CsvTable parseCsv(std::string_view text)
{
    const std::string_view firstLine = text.substr(0, text.find('\n'));
    const char separator =
        std::ranges::max({',', ';', '\t'}, {}, [firstLine](char c) { return std::ranges::count(firstLine, c); });
    CsvTable table;
    while (!text.empty()) {
        std::vector<std::string> &row = table.rows.emplace_back();
        for (bool hasMore = true; hasMore;) {
            const std::string cell = takeCsvCell(text, separator);
            table.isTruncated |= cell.size() > CsvTable::maxCellLength || row.size() == CsvTable::maxColumns;
            if (row.size() < CsvTable::maxColumns)
                row.push_back(cell.substr(0, CsvTable::maxCellLength));
            hasMore = text.starts_with(separator);
            text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
        }
        table.columns = std::max(table.columns, row.size());
    }
    return table;
}

/// This works on tokens, because printing a parsed value would reorder keys, drop repeated ones and round numbers.
std::optional<std::string> indentJson(std::string_view text)
{
    if (!parseJson(text))
        return std::nullopt;
    std::string result;
    size_t depth = 0;
    const auto breakLine = [&] { result.append("\n").append(2 * depth, ' '); };
    for (text = trimmed(text); !text.empty(); text = trimmed(text)) {
        const char first = text.front();
        const bool closes = first == '}' || first == ']';
        const bool followsOpening = result.ends_with('{') || result.ends_with('[');
        depth -= closes ? 1 : 0;
        if (closes != followsOpening)
            breakLine();

        const size_t length = first == '"' ? lengthOfJsonString(text) : 1;
        result.append(text.substr(0, length)).append(first == ':' ? " " : "");
        text.remove_prefix(length);
        depth += first == '{' || first == '[' ? 1 : 0;
        if (first == ',')
            breakLine();
    }
    return result;
}

std::string hexDump(std::string_view bytes, std::uint64_t offset)
{
    constexpr size_t perLine = 16;
    std::string dump;
    for (size_t start = 0; start < bytes.size(); start += perLine) {
        std::string digits;
        std::string letters;
        for (const unsigned char byte : bytes.substr(start, perLine)) {
            digits += fmt::format("{}{:02x} ", letters.size() == perLine / 2 ? " " : "", byte);
            letters += byte >= ' ' && byte < 0x7f ? static_cast<char>(byte) : '.';
        }
        dump += fmt::format("{:08x}  {:49} {}\n", offset + start, digits, letters);
    }
    return dump;
}

} // namespace sandpiper
