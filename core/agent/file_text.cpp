#include "core/agent/file_text.h"

#include "core/base/formats/text_encoding.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/workspace/pdf_document.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>

namespace sandpiper {
namespace {

Result<TextEncoding> encodingOfText(const std::string &bytes, const TextEncoding &assumed)
{
    if (const std::optional<TextEncoding> encoding = assumed.forFile(bytes))
        return *encoding;
    return fail(ErrorKind::Invalid, "This is a binary file, not text.", {},
                "If it is UTF-16 without a byte order mark, name that encoding.");
}

size_t occurrencesOf(std::string_view part, std::string_view text)
{
    size_t count = 0;
    for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + part.size()))
        ++count;
    return count;
}

/// Returns the line end that most of a text's lines have.
std::string_view usualLineEnd(std::string_view text)
{
    return 2 * occurrencesOf("\r\n", text) > occurrencesOf("\n", text) ? "\r\n" : "\n";
}

/// Takes from `stored` the bytes that `count` characters stand for, where a line feed stands for either line end.
std::string_view takeShown(std::string_view &stored, size_t count)
{
    size_t length = 0;
    for (; count > 0; --count)
        length += stored.substr(length).starts_with("\r\n") ? 2 : 1;
    const std::string_view taken = stored.substr(0, length);
    stored.remove_prefix(length);
    return taken;
}

/// Returns `text` with the line ends of the lines that it replaces, one by one, and then with the usual one.
std::string withLineEndsOf(std::string_view replaced, std::string_view text, std::string_view usual)
{
    std::string result;
    for (const char c : text) {
        if (c != '\n') {
            result += c;
            continue;
        }
        const size_t end = replaced.find('\n');
        result += end == std::string_view::npos ? usual : replaced.substr(0, end).ends_with('\r') ? "\r\n" : "\n";
        replaced.remove_prefix(end == std::string_view::npos ? replaced.size() : end + 1);
    }
    return result;
}

/// Replaces in `shown`, which is `stored` with plain line feeds. What `old` and `with` share at either end keeps its
/// bytes.
std::string replacedAsShown(std::string_view stored, std::string_view shown, std::string_view old,
                            std::string_view with)
{
    const size_t head = std::ranges::mismatch(old, with).in1 - old.begin();
    const size_t tail =
        std::mismatch(old.rbegin(), old.rend() - head, with.rbegin(), with.rend() - head).first - old.rbegin();
    const std::string_view usual = usualLineEnd(stored);
    std::string result;
    size_t done = 0;
    for (size_t at = shown.find(old); at != std::string_view::npos; at = shown.find(old, at + old.size())) {
        result += takeShown(stored, at + head - done);
        result += withLineEndsOf(takeShown(stored, old.size() - head - tail),
                                 with.substr(head, with.size() - head - tail), usual);
        done = at + old.size() - tail;
    }
    return result.append(stored);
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

Result<DecodedText> readableTextOf(const std::string &bytes, const TextEncoding &assumed, const Call &call)
{
    if (bytes.starts_with("%PDF-"))
        return DecodedText{SP_TRY(SP_TRY(PdfDocument::of(bytes, call)).text(call))};
    return SP_TRY(encodingOfText(bytes, assumed)).decode(bytes);
}

Result<std::string> withTextChanged(const std::string &bytes, const TextEncoding &assumed,
                                    const std::function<Result<void>(std::string &text)> &change)
{
    const TextEncoding encoding = SP_TRY(encodingOfText(bytes, assumed));
    DecodedText decoded = encoding.decode(bytes);
    if (encoding.encode(decoded) != bytes)
        return fail(ErrorKind::Invalid, "This file is not all " + encoding.title() + ", so an edit would damage it.");
    SP_TRY(change(decoded.text));
    return encoding.encode(decoded);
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
    // An agent that writes carriage returns itself may be changing the line ends, and is taken at its word.
    const bool isExact = contains(old + with, "\r") && contains(text, old);
    const std::string shown = isExact ? text : replacedAll(text, "\r\n", "\n");
    if (!isExact) {
        old = replacedAll(old, "\r\n", "\n");
        with = replacedAll(with, "\r\n", "\n");
    }
    if (!contains(shown, old))
        old = contains(shown, toNfd(old)) ? toNfd(old) : toNfc(old);
    const size_t count = occurrencesOf(old, shown);
    if (count == 0)
        return fail(ErrorKind::Invalid, "old_string was not found in the file.", {},
                    "Read the file, and copy the text exactly.");
    if (count > 1 && !replacesAll)
        return fail(ErrorKind::Invalid, fmt::format("old_string was found {} times.", count), {},
                    "Include more of the surrounding text, or set replace_all.");
    constexpr size_t maxEditedSize = 64 * mebibyte;
    if (count * with.size() > maxEditedSize)
        return fail(ErrorKind::TooLarge, "That would add more than " + formatSize(maxEditedSize) + " to the file.");
    text = isExact ? replacedAll(std::move(text), old, with) : replacedAsShown(text, shown, old, with);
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
    const std::vector<std::string_view> lines = linesIn(text);
    const std::int64_t last = edit.lastLine.value_or(edit.firstLine);
    SP_TRY(checkLine(lines, edit.firstLine, edit.firstHash));
    if (last < edit.firstLine)
        return fail(ErrorKind::Invalid, "end_line comes before start_line.");
    SP_TRY(checkLine(lines, last, edit.lastHash));

    const std::string terminated = edit.content.empty() ? "" : replacedAll(edit.content + "\n", "\r\n", "\n");
    const std::vector<std::string_view> added = linesIn(terminated);
    const std::int64_t removed = edit.insertsAfter ? 0 : last - edit.firstLine + 1;
    const auto startOf = [&](std::int64_t line) -> size_t {
        return line < std::ssize(lines) ? lines[line].data() - text.data() : text.size();
    };
    const size_t begin = startOf(last - removed);
    const size_t length = startOf(last) - begin;
    const std::string_view usual = usualLineEnd(text);
    const bool endsOpen = !text.ends_with('\n');
    const std::string fitted = withLineEndsOf(std::string_view(text).substr(begin, length), terminated, usual);
    if (endsOpen && begin == text.size() && !fitted.empty())
        text.append(usual).append(fitted);
    else
        text.replace(begin, length, fitted);
    if (endsOpen && text.ends_with('\n'))
        text.resize(text.size() - (text.ends_with("\r\n") ? 2 : 1));

    if (edit.insertsAfter)
        return fmt::format("Inserted {} line(s) after line {}", added.size(), edit.firstLine);
    if (added.empty())
        return fmt::format("Deleted {} line(s) at line {}", removed, edit.firstLine);
    const std::string with = removed == std::ssize(added) ? "" : fmt::format(" with {} line(s)", added.size());
    return fmt::format("Replaced {} line(s){} at line {}", removed, with, edit.firstLine);
}

} // namespace sandpiper
