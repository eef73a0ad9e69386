#include "core/workspace/history/text_diff.h"

#include <git2.h>

namespace sandpiper {
namespace {

using GitPatch = std::unique_ptr<git_patch, decltype(&git_patch_free)>;

/// The patch points into the two texts.
Result<GitPatch> makeGitPatch(std::string_view before, std::string_view after, bool asText)
{
    prepareLibgit2();
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags =
        GIT_DIFF_INDENT_HEURISTIC | (asText ? GIT_DIFF_FORCE_TEXT : GIT_DIFF_FORCE_BINARY | GIT_DIFF_SHOW_BINARY);
    const auto start = [](std::string_view text) { return text.empty() ? "" : text.data(); };
    git_patch *made = nullptr;
    if (git_patch_from_buffers(&made, start(before), before.size(), "file", start(after), after.size(), "file",
                               &options)
        != 0)
        return failLibgit2(ErrorKind::Failed, "The two versions could not be compared.");
    return GitPatch(made, git_patch_free);
}

std::string withoutLineFeeds(std::string_view text)
{
    if (text.starts_with('\n'))
        text.remove_prefix(1);
    return std::string(text.substr(0, text.find('\n')));
}

DiffLine diffLineOf(const git_diff_line &line)
{
    DiffLine::Kind kind = DiffLine::Heading;
    if (line.origin == GIT_DIFF_LINE_CONTEXT)
        kind = DiffLine::Same;
    else if (line.origin == GIT_DIFF_LINE_ADDITION)
        kind = DiffLine::Added;
    else if (line.origin == GIT_DIFF_LINE_DELETION)
        kind = DiffLine::Deleted;
    const auto number = [kind](int given) { return kind == DiffLine::Heading ? 0 : std::max(given, 0); };
    return {kind, number(line.old_lineno), number(line.new_lineno), withoutLineFeeds({line.content, line.content_len})};
}

} // namespace

bool looksBinary(std::string_view bytes)
{
    constexpr size_t lookedAt = 8000;
    return bytes.substr(0, lookedAt).find('\0') != std::string_view::npos;
}

Result<TextDiff> diffText(std::string_view before, std::string_view after, size_t maxLines)
{
    const GitPatch patch = SP_TRY(makeGitPatch(before, after, true));
    TextDiff diff;
    git_patch_line_stats(nullptr, &diff.counts.added, &diff.counts.deleted, patch.get());
    const auto add = [&](DiffLine line) {
        diff.isTruncated = diff.lines.size() == maxLines;
        if (!diff.isTruncated)
            diff.lines.push_back(std::move(line));
    };
    for (size_t place = 0; place < git_patch_num_hunks(patch.get()) && !diff.isTruncated; ++place) {
        const git_diff_hunk *hunk = nullptr;
        size_t count = 0;
        git_patch_get_hunk(&hunk, &count, patch.get(), place);
        add({.kind = DiffLine::Heading, .text = withoutLineFeeds({hunk->header, hunk->header_len})});
        for (size_t row = 0; row < count && !diff.isTruncated; ++row) {
            const git_diff_line *line = nullptr;
            git_patch_get_line_in_hunk(&line, patch.get(), place, row);
            add(diffLineOf(*line));
        }
    }
    return diff;
}

Result<std::string> patchBody(std::string_view before, std::string_view after)
{
    const bool isText = !looksBinary(before) && !looksBinary(after);
    const GitPatch patch = SP_TRY(makeGitPatch(before, after, isText));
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
