#include "core/workspace/editable_text.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr std::string_view returnMark = "␍";

Failure notEditable(const std::string &why)
{
    return fail(ErrorKind::Unsupported, "This file cannot be edited here: " + why + ".", {},
                "Download it to use another editor.");
}

std::string usualLineEnd(std::string_view text)
{
    size_t pairs = 0;
    for (size_t at = text.find("\r\n"); at != std::string_view::npos; at = text.find("\r\n", at + 2))
        ++pairs;
    const auto feeds = static_cast<size_t>(std::ranges::count(text, '\n'));
    if (feeds == 0)
        return contains(text, "\r") ? "\r" : "\n";
    return pairs == feeds ? "\r\n" : "\n";
}

} // namespace

Result<EditableText> EditableText::of(std::string bytes, const TextEncoding &assumed)
{
    const std::optional<TextEncoding> encoding = assumed.forFile(bytes);
    if (!encoding || bytes.size() > maxSize)
        return notEditable(encoding ? "it is larger than " + formatSize(maxSize) : "it is not text");

    EditableText file;
    file.m_encoding = *encoding;
    const DecodedText result = encoding->decode(bytes);
    const std::string &decoded = result.text;
    file.m_hasEscapes = result.hasEscapes;
    file.m_lineEnd = usualLineEnd(decoded);
    file.m_text = replacedAll(decoded, file.m_lineEnd, "\n");
    file.m_hasStrayReturns = contains(file.m_text, "\r");
    file.m_text = replacedAll(std::move(file.m_text), "\r", returnMark);

    // Qt's editor takes these for the ends of paragraphs and frames.
    const auto has = [&decoded](std::string_view character) { return contains(decoded, character); };
    if (file.toBytes(file.m_text) != bytes || !isUtf8(decoded) || has("\u2029") || has("\ufdd0") || has("\ufdd1")
        || has({"\0", 1}))
        return notEditable("saving would corrupt some of its bytes");
    if (std::ranges::any_of(split(file.m_text, '\n'),
                            [](const std::string &line) { return line.size() > maxLineLength; }))
        return notEditable("it has a line of more than " + counted(maxLineLength, "byte"));
    if (std::cmp_greater(std::ranges::count(file.m_text, '\n'), maxLines))
        return notEditable("it has more than " + counted(maxLines, "line"));
    file.m_bytes = std::move(bytes);
    return file;
}

Result<std::string> EditableText::toBytes(std::string edited) const
{
    if (m_hasStrayReturns)
        edited = replacedAll(std::move(edited), returnMark, "\r");
    return m_encoding.encode({replacedAll(std::move(edited), "\n", m_lineEnd), m_hasEscapes});
}

std::string EditableText::lineEndName() const
{
    if (m_hasStrayReturns)
        return "mixed line endings";
    return m_lineEnd.size() == 2 ? "CRLF" : m_lineEnd == "\r" ? "CR" : "LF";
}

Result<std::optional<EditConflict>> saveUnlessChanged(Files &files, const std::string &file,
                                                      const std::optional<std::string> &original,
                                                      const std::string &edited, const Call &call)
{
    constexpr size_t maxRivalSize = 16 * mebibyte;
    Result<std::string> present = readWholeFile(files, file, maxRivalSize, call);
    const bool isGone = failedWith(present, ErrorKind::NotFound);
    if (isGone && original)
        return EditConflict();
    if (failedWith(present, ErrorKind::TooLarge))
        return fail(ErrorKind::TooLarge,
                    "The file has grown too large to compare since you opened it, so it was left as it is.");
    if (!isGone && SP_TRY(present) != original && *present != edited)
        return EditConflict{std::move(*present)};
    SP_TRY(files.write(file, Content::of(edited), call));
    return std::nullopt;
}

Result<std::string> saveBeside(Files &files, const std::string &file, const std::string &whose,
                               const std::string &bytes, const Call &call)
{
    constexpr int maxCopies = 100;
    const std::string name = path::name(file);
    const size_t dot = name.rfind('.') == 0 ? name.size() : std::min(name.rfind('.'), name.size());
    for (int number = 1; number <= maxCopies; ++number) {
        std::string copy =
            path::join(path::parent(file), fmt::format("{}.{}{}{}", name.substr(0, dot), whose,
                                                       number > 1 ? std::to_string(number) : "", name.substr(dot)));
        if (const Result<FileEntry> existing = files.stat(copy, call); !failedWith(existing, ErrorKind::NotFound)) {
            SP_TRY(existing);
            continue;
        }
        // The mode comes before the contents, which may be private.
        if (const auto permissions = files.stat(file, call).value_or(FileEntry()).permissions) {
            SP_TRY(files.write(copy, Content::of({}), call));
            SP_TRY(files.edit({FileEdit::SetMode, copy, {}, *permissions & 0777}, call));
        }
        SP_TRY(files.write(copy, Content::of(bytes), call));
        return copy;
    }
    return fail(ErrorKind::Exists, "There are too many copies of " + printable(name) + " already.");
}

} // namespace sandpiper
