#include "core/workspace/history/text_diff.h"

#include "core/base/text.h"
#include "core/git/git_attributes.h"
#include "core/git/libgit2.h"

#include <map>

namespace sandpiper {
namespace {

using GitPatch = Libgit2Pointer<git_patch>;

constexpr std::uint32_t textFlags = GIT_DIFF_INDENT_HEURISTIC | GIT_DIFF_FORCE_TEXT;

const char *startOf(std::string_view text)
{
    return text.empty() ? "" : text.data();
}

/// The patch points into the two texts.
Result<GitPatch> makeGitPatch(std::string_view before, std::string_view after, std::uint32_t flags)
{
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags = flags;
    GitPatch patch = makeLibgit2(git_patch_from_buffers, git_patch_free, startOf(before), before.size(), "file",
                                 startOf(after), after.size(), "file", &options);
    if (!patch)
        return failLibgit2(ErrorKind::Failed, "The two versions could not be compared.");
    return patch;
}

Result<std::vector<Hunk>> hunksBetween(std::string_view before, std::string_view after, std::uint32_t flags)
{
    const GitPatch patch = SP_TRY(makeGitPatch(before, after, flags));
    std::vector<Hunk> hunks(git_patch_num_hunks(patch.get()));
    for (size_t place = 0; place < hunks.size(); ++place) {
        const git_diff_hunk *found = nullptr;
        size_t count = 0;
        git_patch_get_hunk(&found, &count, patch.get(), place);
        const std::string_view header(found->header, found->header_len);
        Hunk &hunk = hunks[place];
        hunk.heading = trimmed(header.substr(header.find("@@", 2) + 2));
        // Git numbers an empty side by the line before it.
        hunk.firstBefore = found->old_start - std::min(found->old_lines, 1);
        hunk.firstAfter = found->new_start - std::min(found->new_lines, 1);

        std::string changed;
        for (size_t row = 0; row < count; ++row) {
            const git_diff_line *line = nullptr;
            git_patch_get_line_in_hunk(&line, patch.get(), place, row);
            if (line->origin == GIT_DIFF_LINE_CONTEXT) {
                hunk.lines.push_back({DiffLine::Same, line->old_lineno - 1, line->new_lineno - 1});
            } else if (line->origin == GIT_DIFF_LINE_ADDITION || line->origin == GIT_DIFF_LINE_DELETION) {
                hunk.lines.push_back(line->origin == GIT_DIFF_LINE_ADDITION
                                         ? DiffLine{DiffLine::Added, -1, line->new_lineno - 1}
                                         : DiffLine{DiffLine::Deleted, line->old_lineno - 1, -1});
                changed.append(1, line->origin).append(line->content, line->content_len);
            }
        }
        hunk.id = fingerprint(changed);
    }
    // Hunks that make the same change are told apart by their order, which holds only while their number does.
    std::map<std::string, int> alike;
    std::map<std::string, int> timesSeen;
    for (const Hunk &hunk : hunks)
        ++alike[hunk.id];
    for (Hunk &hunk : hunks) {
        if (const int count = alike[hunk.id]; count > 1)
            hunk.id += "-" + std::to_string(++timesSeen[hunk.id]) + "-" + std::to_string(count);
    }
    return hunks;
}

/// Returns where a hunk ends in one of the texts.
int endOf(const Hunk &hunk, int Hunk::*first, int DiffLine::*side)
{
    const auto isThere = [side](const DiffLine &line) { return line.*side >= 0; };
    return hunk.*first + static_cast<int>(std::ranges::count_if(hunk.lines, isThere));
}

std::string_view textOfLines(const std::vector<std::string_view> &lines, int first, int end)
{
    return first == end ? "" : std::string_view(lines.at(first).begin(), lines.at(end - 1).end());
}

} // namespace

std::vector<std::string_view> splitLines(std::string_view text)
{
    std::vector<std::string_view> lines;
    while (!text.empty())
        text.remove_prefix(lines.emplace_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1)).size());
    return lines;
}

Result<std::vector<Hunk>> hunksBetween(std::string_view before, std::string_view after)
{
    return hunksBetween(before, after, textFlags);
}

LineCounts countLines(const std::vector<Hunk> &hunks)
{
    LineCounts counts;
    for (const Hunk &hunk : hunks) {
        counts.added += std::ranges::count(hunk.lines, DiffLine::Added, &DiffLine::kind);
        counts.deleted += std::ranges::count(hunk.lines, DiffLine::Deleted, &DiffLine::kind);
    }
    return counts;
}

Result<std::vector<DiffLine>> linesIgnoringWhitespace(const Hunk &hunk, const std::vector<std::string_view> &before,
                                                      const std::vector<std::string_view> &after)
{
    const int endBefore = endOf(hunk, &Hunk::firstBefore, &DiffLine::before);
    const std::string_view older = textOfLines(before, hunk.firstBefore, endBefore);
    const std::string_view newer =
        textOfLines(after, hunk.firstAfter, endOf(hunk, &Hunk::firstAfter, &DiffLine::after));
    std::vector<DiffLine> lines;
    DiffLine next{DiffLine::Same, hunk.firstBefore, hunk.firstAfter};
    const auto addSameUntil = [&](int end) {
        while (next.before < end)
            lines.push_back({DiffLine::Same, next.before++, next.after++});
    };
    for (const Hunk &inner : SP_TRY(hunksBetween(older, newer, textFlags | GIT_DIFF_IGNORE_WHITESPACE))) {
        addSameUntil(hunk.firstBefore + inner.firstBefore);
        for (const DiffLine &line : inner.lines)
            lines.push_back({line.kind, line.before < 0 ? -1 : next.before++, line.after < 0 ? -1 : next.after++});
    }
    addSameUntil(endBefore);
    return lines;
}

Result<std::string> withoutHunks(std::string_view before, std::string_view after, const std::set<std::string> &ids)
{
    const std::vector<std::string_view> older = splitLines(before);
    const std::vector<std::string_view> newer = splitLines(after);
    std::string text;
    int copied = 0;
    size_t found = 0;
    for (const Hunk &hunk : SP_TRY(hunksBetween(before, after))) {
        if (!ids.contains(hunk.id))
            continue;
        text += textOfLines(newer, copied, hunk.firstAfter);
        text += textOfLines(older, hunk.firstBefore, endOf(hunk, &Hunk::firstBefore, &DiffLine::before));
        copied = endOf(hunk, &Hunk::firstAfter, &DiffLine::after);
        ++found;
    }
    if (found < ids.size())
        return fail(ErrorKind::Conflict, "It has changed since its hunks were chosen.");
    return text.append(textOfLines(newer, copied, static_cast<int>(newer.size())));
}

Result<MergedText> mergeTexts(std::string_view base, std::string_view yours, std::string_view sandboxes)
{
    if (yours == base || yours == sandboxes || sandboxes == base)
        return MergedText{std::string(yours == base ? sandboxes : yours)};
    if (looksBinary(base) || looksBinary(yours) || looksBinary(sandboxes))
        return fail(ErrorKind::Conflict, "It is not text, and you have changed it too.");
    const auto inputOf = [](std::string_view text) {
        return git_merge_file_input{.version = GIT_MERGE_FILE_INPUT_VERSION, .ptr = startOf(text), .size = text.size()};
    };
    const std::array inputs = {inputOf(base), inputOf(yours), inputOf(sandboxes)};
    const git_merge_file_options options{
        .version = GIT_MERGE_FILE_OPTIONS_VERSION, .our_label = "yours", .their_label = "sandbox"};
    git_merge_file_result merged = {};
    prepareLibgit2();
    if (git_merge_file(&merged, inputs.data(), &inputs[1], &inputs[2], &options) != 0)
        return failLibgit2(ErrorKind::Failed, "The two versions could not be merged.");
    MergedText result{{merged.ptr ? merged.ptr : "", merged.len}, merged.automergeable == 0};
    git_merge_file_result_free(&merged);
    return result;
}

Result<std::string> patchBody(std::string_view before, std::string_view after)
{
    const bool isText = !looksBinary(before) && !looksBinary(after);
    const GitPatch patch =
        SP_TRY(makeGitPatch(before, after, isText ? textFlags : GIT_DIFF_FORCE_BINARY | GIT_DIFF_SHOW_BINARY));
    git_buf printed = {};
    if (git_patch_to_buf(&printed, patch.get()) != 0)
        return failLibgit2(ErrorKind::Failed, "The patch could not be written.");
    const std::string_view whole(printed.ptr, printed.size);
    const size_t start = whole.find(isText ? "\n@@ " : "\nGIT binary patch\n");
    std::string body(start == std::string_view::npos ? "" : whole.substr(start + 1));
    git_buf_dispose(&printed);
    return body;
}

} // namespace sandpiper
