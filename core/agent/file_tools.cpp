#include "core/agent/file_text.h"
#include "core/agent/tool_call.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace sandpiper::tools {
namespace {

constexpr size_t maxTextSize = 8 * mebibyte;
constexpr size_t maxPictureSize = 50'000'000;
constexpr size_t maxReadingLength = 200'000;
constexpr size_t maxListed = 1000;
constexpr size_t maxGlobbed = 100;
constexpr size_t maxGrepped = 50;
constexpr size_t maxGrepLineLength = 100;
constexpr size_t maxCounted = 100'000;
constexpr Milliseconds maxSearchTime = 1min;

std::string imageTypeOf(std::string_view bytes)
{
    if (bytes.starts_with("\x89PNG\r\n"))
        return "image/png";
    if (bytes.starts_with("\xff\xd8\xff"))
        return "image/jpeg";
    if (bytes.starts_with("GIF87a") || bytes.starts_with("GIF89a"))
        return "image/gif";
    return bytes.starts_with("RIFF") && bytes.find("WEBP") == 8 ? "image/webp" : "";
}

/// Returns a heading, then the first `maximum` rows indented.
std::string listed(std::string heading, const std::vector<std::string> &rows, size_t maximum)
{
    for (size_t place = 0; place < std::min(rows.size(), maximum); ++place)
        heading += "\n  " + rows[place];
    if (rows.size() > maximum)
        heading += fmt::format("\n  ... and {} more", rows.size() - maximum);
    return heading;
}

std::string shownPath(const ToolUse &use, const std::string &file)
{
    const std::string &workDir = use.workspace.workDir();
    return printable(file != workDir && path::isWithin(file, workDir) ? path::relative(file, workDir) : file);
}

Result<TextEncoding> encodingAskedIn(const ToolUse &use)
{
    return TextEncoding::named(use.arguments["encoding"].text());
}

std::string gapsIn(const FileSearchReport &report)
{
    constexpr size_t maxNamed = 5;
    std::vector<std::string> rows;
    rows.reserve(report.notSearched.size());
    for (const Omission &omission : report.notSearched)
        rows.push_back(printable(omission.file) + ": " + omission.reason);
    return (report.isTruncated ? "\nThe search stopped there; narrow it." : "")
           + (rows.empty() ? "" : listed("\nNot searched, unless you give it as the path:", rows, maxNamed));
}

Result<ToolReply> pageOf(const std::string &text, JsonView arguments)
{
    const std::vector<std::string_view> lines = linesIn(text);
    const size_t offset = *arguments["offset"].integer();
    const size_t limit = *arguments["limit"].integer();
    if (lines.empty())
        return ToolReply{"(empty file)"};
    if (offset >= lines.size())
        return fail(ErrorKind::Invalid, fmt::format("The offset {} is past the end: the file has {}.", offset,
                                                    counted(lines.size(), "line")));

    std::string page;
    size_t next = offset;
    for (; next < lines.size() && next - offset < limit; ++next) {
        std::string_view line = lines[next];
        if (next > offset && page.size() + line.size() > maxReadingLength)
            break;
        page += next > offset ? "\n" : "";
        page += arguments["hashes"].isTrue() ? fmt::format("{}:{}|", next + 1, lineHash(line))
                                             : fmt::format("{:6}\t", next + 1);
        line.remove_suffix(line.ends_with('\r') ? 1 : 0);
        const std::string_view kept = firstCharacters(line, maxReadingLength);
        page.append(kept).append(kept.size() < line.size() ? " ... (line cut)" : "");
    }
    if (next < lines.size())
        page += fmt::format("\n\n... ({} more lines)", lines.size() - next);
    return ToolReply{page};
}

/// `change` returns a summary of what it did.
Result<ToolReply> editText(const ToolUse &use, bool mustBeFresh, const std::string &preview,
                           const std::function<Result<std::string>(std::string &text)> &change)
{
    const std::string typed = use.arguments["path"].text();
    const std::string file = use.workspace.whole(typed);
    const TextEncoding encoding = SP_TRY(encodingAskedIn(use));
    std::string summary;
    std::string former;
    bool isFresh = false;
    const Result<void> edited =
        use.workspace.edit(typed, preview, maxTextSize, [&](const std::string &bytes) -> Result<std::string> {
            isFresh = !use.memory.hasChanged(file, bytes);
            if (mustBeFresh && !isFresh)
                return fail(ErrorKind::Conflict, printable(typed) + " has changed since you last read it.", {},
                            "Read it again, then edit.");
            std::string after = SP_TRY(withTextChanged(bytes, encoding, [&](std::string &text) -> Result<void> {
                summary = SP_TRY(change(text));
                return {};
            }));
            // Check this here, while no other edit of this file can begin.
            if (isFresh)
                use.memory.noteSeen(file, after);
            former = bytes;
            return after;
        });
    if (!edited && isFresh && !summary.empty())
        use.memory.noteSeen(file, former);
    SP_TRY(edited);
    return ToolReply{fmt::format("Edited {}: {}", printable(typed), summary)};
}

} // namespace

Result<ToolReply> list(const ToolUse &use)
{
    const std::string typed = use.arguments["path"].text();
    const Listing listing = SP_TRY(use.workspace.list(typed));
    std::vector<std::string> rows;
    for (const FileEntry &entry : listing.entries) {
        std::string &row = rows.emplace_back(printable(entry.name));
        if (entry.type == FileType::Folder)
            row += '/';
        else if (entry.type == FileType::Link)
            row += " -> " + printable(entry.target);
        else if (entry.size)
            row += fmt::format(" ({} bytes)", *entry.size);
    }
    if (rows.empty() && !listing.truncated)
        return ToolReply{printable(typed) + " is empty."};
    return ToolReply{listed("Contents of " + printable(typed) + ":", rows, maxListed)
                     + (listing.truncated ? "\nThere are more than could be listed." : "")};
}

Result<ToolReply> read(const ToolUse &use)
{
    const std::string typed = use.arguments["path"].text();
    const TextEncoding encoding = SP_TRY(encodingAskedIn(use));
    std::string bytes = SP_TRY(use.workspace.read(typed, maxPictureSize));
    if (const std::string type = imageTypeOf(bytes); !type.empty())
        return ToolReply{.image = std::move(bytes), .imageType = type};
    if (bytes.size() > maxTextSize && !bytes.starts_with("%PDF-"))
        return fail(ErrorKind::TooLarge, printable(typed) + " is larger than " + formatSize(maxTextSize) + ".", {},
                    "Use grep, or a command that prints part of it.");
    use.memory.noteSeen(use.workspace.whole(typed), bytes);
    const DecodedText decoded = SP_TRY(readableTextOf(bytes, encoding, use.call));
    ToolReply page = SP_TRY(pageOf(decoded.text, use.arguments));
    if (decoded.hasEscapes)
        page.text += "\n\n(Some bytes are not valid " + encoding.name()
                     + ". They are shown as escapes such as \\xe9, and an edit keeps them. "
                       "To read them as letters, give the file's encoding, such as windows-1252.)";
    return page;
}

Result<ToolReply> write(const ToolUse &use)
{
    const std::string typed = use.arguments["path"].text();
    const std::string text = use.arguments["content"].text();
    const std::string content = SP_TRY(SP_TRY(encodingAskedIn(use)).encode({text}));
    SP_TRY(use.workspace.write(typed, content));
    use.memory.noteSeen(use.workspace.whole(typed), content);
    return ToolReply{fmt::format("Wrote {} lines to {}", linesIn(text).size(), printable(typed))};
}

Result<ToolReply> edit(const ToolUse &use)
{
    const JsonView given = use.arguments;
    return editText(use, true, describeReplacement(given["old_string"].text(), given["new_string"].text()),
                    [given](std::string &text) -> Result<std::string> {
                        const size_t count =
                            SP_TRY(replaceText(text, given["old_string"].text(), given["new_string"].text(),
                                               given["replace_all"].isTrue()));
                        return fmt::format("replaced {} occurrence(s)", count);
                    });
}

Result<ToolReply> editLines(const ToolUse &use)
{
    const JsonView given = use.arguments;
    const LineEdit change{*given["start_line"].integer(),
                          given["start_hash"].text(),
                          given["end_line"].integer(),
                          given["end_hash"].isText() ? std::optional(given["end_hash"].text()) : std::nullopt,
                          given["new_content"].text(),
                          given["insert_after"].isTrue()};
    const std::string lines =
        fmt::format("(lines {} to {})", change.firstLine, change.lastLine.value_or(change.firstLine));
    return editText(use, false, describeReplacement(change.insertsAfter ? "" : lines, change.content),
                    [&change](std::string &text) { return applyLineEdit(text, change); });
}

Result<ToolReply> glob(const ToolUse &use)
{
    const std::string pattern = use.arguments["pattern"].text();
    std::string root = use.arguments["path"].text();
    std::string below = pattern;
    if (pattern.starts_with('/')) {
        const size_t fixed = pattern.rfind('/', pattern.find_first_of("*?[{"));
        root = pattern.substr(0, fixed + 1);
        below = pattern.substr(fixed);
    }
    const GuardedWorkspace::Found found =
        SP_TRY(use.workspace.search(root, {.glob = below, .maxMatches = maxCounted}, false, maxSearchTime));
    std::vector<std::string> rows;
    rows.reserve(found.matches.size());
    for (const FileMatch &match : found.matches)
        rows.push_back(shownPath(use, match.file));
    const std::string heading = rows.empty()
                                    ? fmt::format("No files match '{}'.", printable(pattern))
                                    : fmt::format("Found {} file(s) matching '{}':", rows.size(), printable(pattern));
    return ToolReply{listed(heading, rows, maxGlobbed) + gapsIn(found.report)};
}

Result<ToolReply> grep(const ToolUse &use)
{
    const std::string pattern = use.arguments["pattern"].text();
    const std::string mode = use.arguments["output_mode"].text();
    const TextEncoding encoding = SP_TRY(encodingAskedIn(use));
    const FileQuery query{.glob = use.arguments["glob_pattern"].text(),
                          .text = pattern,
                          .isPattern = true,
                          .maxMatches = maxCounted,
                          .encoding = encoding};
    const GuardedWorkspace::Found found = SP_TRY(use.workspace.search(
        use.arguments["path"].text(), query, use.arguments["ignore_hidden"].isTrue(), maxSearchTime));
    const std::string note = found.report.encodingNote(encoding);
    const std::string gaps =
        gapsIn(found.report) + (note.empty() ? "" : "\n" + note + " Give the right encoding to search for them.");
    if (found.matches.empty())
        return ToolReply{fmt::format("No matches for '{}'.{}", printable(pattern), gaps)};
    if (mode == "count")
        return ToolReply{fmt::format("Found {} match(es) for '{}'{}", found.matches.size(), printable(pattern), gaps)};

    std::vector<std::string> rows;
    for (const FileMatch &match : found.matches) {
        const std::string file = shownPath(use, match.file);
        if (mode == "content")
            rows.push_back(fmt::format("{}:{}: {}", file, match.line, firstCharacters(match.text, maxGrepLineLength)));
        else if (rows.empty() || rows.back() != file)
            rows.push_back(file);
    }
    const char *heading = mode == "content" ? "Matches for" : "Files containing";
    return ToolReply{listed(fmt::format("{} '{}':", heading, printable(pattern)), rows, maxGrepped) + gaps};
}

} // namespace sandpiper::tools
