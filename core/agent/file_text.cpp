#include "core/agent/file_text.h"

#include "core/base/text.h"
#include "core/workspace/pdf_document.h"
#include "core/workspace/text_encoding.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

namespace sandpiper {
namespace {

Result<TextEncoding> encodingOfText(const std::string &bytes)
{
    if (const std::optional<TextEncoding> encoding = TextEncoding::detect(bytes, true))
        return *encoding;
    return fail(ErrorKind::Invalid, "This is a binary file, not text.");
}

size_t occurrencesOf(std::string_view part, std::string_view text)
{
    size_t count = 0;
    for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + part.size()))
        ++count;
    return count;
}

bool hasOnlyCrlf(std::string_view text)
{
    const size_t lineFeeds = occurrencesOf("\n", text);
    return lineFeeds > 0 && occurrencesOf("\r\n", text) == lineFeeds;
}

Result<void> checkLine(const std::vector<std::string_view> &lines, std::int64_t number,
                       const std::optional<std::string> &hash)
{
    if (number < 1 || number > std::ssize(lines))
        return fail(ErrorKind::Invalid,
                    fmt::format("There is no line {}: the file has {}.", number, counted(lines.size(), "line")));
    if (hash && lowercase(trimmed(*hash)) != lineHash(lines[number - 1]))
        return fail(ErrorKind::Conflict, fmt::format("Line {} does not have the hash {}.", number, printable(*hash)),
                    {}, "The file may have changed: read it again with hashes.");
    return {};
}

} // namespace

Result<std::string> readableTextOf(const std::string &bytes, const Call &call)
{
    if (bytes.starts_with("%PDF-"))
        return SP_TRY(PdfDocument::of(bytes, call)).text(call);
    return SP_TRY(encodingOfText(bytes)).decode(bytes);
}

Result<std::string> withTextChanged(const std::string &bytes,
                                    const std::function<Result<void>(std::string &text)> &change)
{
    const TextEncoding encoding = SP_TRY(encodingOfText(bytes));
    std::string text = encoding.decode(bytes);
    if (encoding.encode(text) != bytes)
        return fail(ErrorKind::Invalid, "This file is not all " + encoding.title() + ", so an edit would damage it.");
    SP_TRY(change(text));
    return encoding.encode(text);
}

std::vector<std::string_view> linesIn(std::string_view text)
{
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, text.find('\n')));
        text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
    }
    return lines;
}

Result<size_t> replaceText(std::string &text, std::string old, std::string with, bool replacesAll)
{
    if (old.empty())
        return fail(ErrorKind::Invalid, "old_string is empty.", {}, "Give the text that is to be replaced.");
    if (hasOnlyCrlf(text) && !contains(old + with, "\r")) {
        old = replacedAll(old, "\n", "\r\n");
        with = replacedAll(with, "\n", "\r\n");
    }
    const size_t count = occurrencesOf(old, text);
    if (count == 0)
        return fail(ErrorKind::Invalid, "old_string was not found in the file.", {},
                    "Read the file, and copy the text exactly.");
    if (count > 1 && !replacesAll)
        return fail(ErrorKind::Invalid, fmt::format("old_string was found {} times.", count), {},
                    "Include more of what is around it, or set replace_all.");
    constexpr size_t largestEdited = 64 * mebibyte;
    if (count * with.size() > largestEdited)
        return fail(ErrorKind::TooLarge, "That would add more than " + formatSize(largestEdited) + " to the file.");
    text = replacedAll(std::move(text), old, with);
    return count;
}

std::string describeReplacement(std::string_view old, std::string_view with)
{
    std::string described;
    for (const auto &[mark, text] : {std::pair("- ", old), {"+ ", with}}) {
        for (const std::string_view line : linesIn(text))
            described.append(mark).append(line).append("\n");
    }
    return described;
}

std::string lineHash(std::string_view line)
{
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    EVP_Digest(line.data(), line.size(), digest.data(), nullptr, EVP_md5(), nullptr);
    return fmt::format("{:02x}", digest[0]);
}

Result<std::string> applyLineEdit(std::string &text, const LineEdit &edit)
{
    if (edit.insertsAfter && (edit.lastLine || edit.lastHash))
        return fail(ErrorKind::Invalid, "insert_after takes no end_line or end_hash.");
    std::vector<std::string_view> lines = linesIn(text);
    const std::int64_t last = edit.lastLine.value_or(edit.firstLine);
    SP_TRY(checkLine(lines, edit.firstLine, edit.firstHash));
    if (last < edit.firstLine)
        return fail(ErrorKind::Invalid, "end_line comes before start_line.");
    SP_TRY(checkLine(lines, last, edit.lastHash));

    const bool usesCrlf = hasOnlyCrlf(text);
    const std::string terminated = edit.content.empty() ? "" : edit.content + "\n";
    const std::vector<std::string_view> added = linesIn(terminated);
    const std::int64_t removed = edit.insertsAfter ? 0 : last - edit.firstLine + 1;
    const auto gap = lines.erase(lines.begin() + last - removed, lines.begin() + last);
    lines.insert(gap, added.begin(), added.end());
    for (std::string_view &line : lines)
        line.remove_suffix(usesCrlf && line.ends_with('\r') ? 1 : 0);
    const std::string_view lineEnd = usesCrlf ? "\r\n" : "\n";
    text = fmt::format("{}{}", fmt::join(lines, lineEnd), text.ends_with('\n') ? lineEnd : "");

    if (edit.insertsAfter)
        return fmt::format("Inserted {} line(s) after line {}", added.size(), edit.firstLine);
    if (added.empty())
        return fmt::format("Deleted {} line(s) at line {}", removed, edit.firstLine);
    const std::string with = removed == std::ssize(added) ? "" : fmt::format(" with {} line(s)", added.size());
    return fmt::format("Replaced {} line(s){} at line {}", removed, with, edit.firstLine);
}

} // namespace sandpiper
