#include "views/code/diff_document.h"

#include "core/base/formats/text_encoding.h"
#include "core/base/text.h"
#include "core/git/git_attributes.h"
#include "core/review/lock_files.h"
#include "core/review/suspect_text.h"
#include "views/common/words.h"

#include <algorithm>

namespace sandpiper {
namespace {

/// Returns the bytes as they are, unless only decoding makes them text, as with UTF-16.
std::optional<std::string> textToCompare(std::string_view bytes)
{
    if (!looksBinary(bytes))
        return std::string(bytes);
    std::optional<DecodedText> decoded = decodeFile(bytes);
    return decoded ? std::optional(std::move(decoded->text)) : std::nullopt;
}

bool endsLinesWithReturns(std::string_view text)
{
    return std::ranges::count(text, '\n') == std::ranges::count(text, '\r');
}

void appendVisible(QString &text, std::string_view bytes)
{
    constexpr qsizetype tabWidth = 4;
    for (size_t tab = 0; (tab = bytes.find('\t')) != std::string_view::npos; bytes.remove_prefix(tab + 1)) {
        text += shown(bytes.substr(0, tab));
        text += QString(tabWidth - text.size() % tabWidth, ' ');
    }
    text += shown(bytes);
}

DiffDocument::Line lineOf(std::string_view bytes, bool hidesReturn)
{
    DiffDocument::Line line{.lacksLineFeed = !bytes.ends_with('\n')};
    bytes.remove_suffix(line.lacksLineFeed ? 0 : hidesReturn && bytes.ends_with("\r\n") ? 2 : 1);
    size_t done = 0;
    for (const auto &[offset, length, code] : invisibleCharactersIn(bytes)) {
        appendVisible(line.text, bytes.substr(done, offset - done));
        const QString name =
            code == '\r' ? "‹CR›" : "‹U+" + QString::number(code, 16).toUpper().rightJustified(4, '0') + "›";
        line.invisible.push_back({static_cast<int>(line.text.size()), static_cast<int>(name.size())});
        line.text += name;
        done = offset + length;
    }
    appendVisible(line.text, bytes.substr(done));
    return line;
}

std::vector<DiffDocument::Line> linesOf(const std::vector<std::string_view> &lines, bool hidesReturns, bool hidesMark,
                                        const Language *language)
{
    std::vector<DiffDocument::Line> all;
    all.reserve(lines.size());
    int state = SyntaxScanner::plainState;
    for (const std::string_view bytes : lines) {
        DiffDocument::Line &line =
            all.emplace_back(lineOf(all.empty() && hidesMark ? bytes.substr(3) : bytes, hidesReturns));
        line.syntaxState = state;
        if (language) {
            SyntaxScanner scanner(*language, state);
            std::ignore = scanner.scan(line.text);
            state = scanner.state();
        }
    }
    return all;
}

/// Each deleted line is compared with the added one that takes its place.
void markChangedWords(DiffDocument &document, const std::vector<DiffLine> &lines)
{
    std::vector<int> deleted;
    size_t paired = 0;
    for (const DiffLine &line : lines) {
        if (line.kind == DiffLine::Same) {
            deleted.clear();
            paired = 0;
        } else if (line.kind == DiffLine::Deleted) {
            deleted.push_back(line.before);
        } else if (paired < deleted.size()) {
            DiffDocument::Line &older = document.before[deleted[paired++]];
            DiffDocument::Line &newer = document.after[line.after];
            ChangedWords words = changedWordsBetween(older.text, newer.text);
            older.changedWords = std::move(words.before);
            newer.changedWords = std::move(words.after);
        }
    }
}

} // namespace

Result<std::shared_ptr<const DiffDocument>> DiffDocument::between(std::string_view before, std::string_view after,
                                                                  const std::string &file)
{
    const std::optional<std::string> oldText = textToCompare(before);
    const std::optional<std::string> newText = textToCompare(after);
    if (!oldText || !newText)
        return nullptr;
    const std::vector<std::string_view> older = splitLines(*oldText);
    const std::vector<std::string_view> newer = splitLines(*newText);
    if (std::max(older.size(), newer.size()) > maxLines)
        return fail(ErrorKind::TooLarge,
                    "It has more than " + counted(maxLines, "line") + ". Save a patch to read it.");

    auto document = std::make_shared<DiffDocument>();
    document->hunks = SP_TRY(hunksBetween(*oldText, *newText));
    document->isOfBytes = *oldText == before && *newText == after;
    document->language = languageOf(file, shown(newer.empty() ? "" : firstBytes(newer.front(), 100)));
    // Where only one side has returns or a byte order mark, they may be all that has changed.
    const bool hidesReturns = endsLinesWithReturns(*oldText) && endsLinesWithReturns(*newText);
    const auto hasMark = [](const std::string &text) { return text.empty() || text.starts_with("\xef\xbb\xbf"); };
    const bool hidesMarks = hasMark(*oldText) && hasMark(*newText);
    document->before = linesOf(older, hidesReturns, hidesMarks, document->language);
    document->after = linesOf(newer, hidesReturns, hidesMarks, document->language);
    const bool mayHoldSecrets = !isLockFile(file);
    for (const Hunk &hunk : document->hunks) {
        document->withoutWhitespace.push_back(SP_TRY(linesIgnoringWhitespace(hunk, older, newer)));
        markChangedWords(*document, hunk.lines);
        for (const DiffLine &line : hunk.lines) {
            if (line.kind == DiffLine::Added)
                document->after[line.after].holdsSecret = mayHoldSecrets && holdsSecret(newer[line.after]);
        }
    }
    return document;
}

} // namespace sandpiper
