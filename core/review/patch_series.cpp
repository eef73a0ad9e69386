#include "core/review/patch_series.h"

#include "core/base/text.h"
#include "core/git/commit_import.h"
#include "core/review/tree_builder.h"
#include "core/workspace/history/patch.h"

#include <fmt/chrono.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

namespace sandpiper {
namespace {

/// Returns the commits on the way from HEAD back through its first parents, oldest first.
std::vector<GitCommit> mainLineOf(const History &history)
{
    std::vector<GitCommit> line;
    std::optional<ObjectId> next = history.head;
    for (const GitCommit &commit : history.commits | std::views::reverse) {
        if (commit.id == next) {
            line.push_back(commit);
            next = commit.firstParent();
        }
    }
    std::ranges::reverse(line);
    return line;
}

std::string mailOf(const GitCommit &commit, size_t number, size_t count, const std::string &patch)
{
    // Git would take such a line of the message for the start of the patch, for a header, or for the next mail.
    static const RE2 misleading(R"((?im)^(---|diff -|index: |from[: ]|date:|subject:|\[patch))", RE2::Latin1);
    std::string body(trimmed(commit.message.substr(commit.subject().size())));
    RE2::GlobalReplace(&body, misleading, "> \\1");
    body += (body.empty() ? "---\n" : "\n---\n") + patch;

    // Git drops the carriage returns of a mail that is not encoded.
    const bool isEncoded = contains(body, "\r");
    if (isEncoded) {
        constexpr size_t bytesInLine = 57;
        std::string lines;
        for (size_t at = 0; at < body.size(); at += bytesInLine)
            lines += encodeBase64(std::string_view(body).substr(at, bytesInLine)) + "\n";
        body = std::move(lines);
    }
    return fmt::format("From {} Mon Sep 17 00:00:00 2001\nFrom: {}\nDate: {:%a, %d %b %Y %H:%M:%S} +0000\n"
                       "Subject: [PATCH {}/{}] {}\nMIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n"
                       "Content-Transfer-Encoding: {}\n\n{}\n",
                       hexOf(commit.id), printable(commit.author),
                       fmt::gmtime(epochMilliseconds(commit.authoredAt) / 1000), number, count,
                       printable(commit.subject()), isEncoded ? "base64" : "8bit", body);
}

Result<Comparison> uncommittedIn(const Review &review, std::vector<Omission> &leftOut, const Call &call)
{
    const History &history = review.history.value();
    const std::string folder = review.folder;
    ChosenWork chosen = SP_TRY(ChosenWork::of(review, {}, {}));
    if (!history.head) {
        Comparison changes = review.work;
        std::erase_if(changes.changes,
                      [&review](const Change &one) { return !canBeTaken(one) || review.isOptional(one); });
        return changes;
    }

    const auto objects = std::make_shared<ObjectStore>("", history.repository->objects().folders());
    GitTrees trees(*objects);
    const GitTrees::Tree head = SP_TRY(trees.ofCommit(history.head));
    std::erase_if(chosen.files, [&](const WorkFile &file) {
        const std::optional<std::string> name = pathWithin(file.file, folder);
        const bool isElsewhere = !name || trees.submoduleAround(head, *name).value_or(std::nullopt);
        if (isElsewhere)
            leftOut.push_back({file.file, "It is in a submodule, or outside the repository.", Omission::Withheld});
        return isElsewhere;
    });
    TreeBuilder builder(review, folder, history, *objects, call);
    const ObjectId tree = SP_TRY(builder.uncommitted(chosen.files));
    std::ranges::copy(chosen.omissions, std::back_inserter(leftOut));
    std::ranges::copy(builder.omissions(), std::back_inserter(leftOut));
    return compareTrees(objects, {}, head, tree, RiskRules::builtIn(), call);
}

} // namespace

Result<std::vector<Omission>> writePatchSeries(const Review &review, const ByteSink &sink, const Call &call)
{
    const History history = SP_TRY(review.history);
    std::vector<Omission> leftOut;
    std::vector<std::pair<GitCommit, std::string>> patches;
    const auto add = [&](const GitCommit &commit, const Comparison &changes) -> Result<void> {
        std::string patch;
        for (const Omission &omission : SP_TRY(writePatch(changes, collectInto(patch, gibibyte), call)))
            leftOut.push_back(omission);
        if (contains("\n" + patch, "\ndiff --git "))
            patches.emplace_back(commit, std::move(patch));
        else if (commit.id != ObjectId())
            leftOut.push_back({{},
                               "The commit " + shortHexOf(commit.id) + " changes no file, so it has no patch.",
                               Omission::Remark});
        return {};
    };
    for (const GitCommit &commit : mainLineOf(history)) {
        const std::shared_ptr<ObjectStore> objects(history.repository, &history.repository->objects());
        const auto parent = commit.firstParent();
        const GitTrees::Tree before = SP_TRY(GitTrees(*objects).ofCommit(parent));
        SP_TRY(add(commit, SP_TRY(compareTrees(objects, {}, before, commit.tree, RiskRules::builtIn(), call))));
    }
    const GitCommit rest{.author = std::string(unnamedAuthor),
                         .authoredAt = now(),
                         .message = "Uncommitted work from " + review.session->info().address()};
    SP_TRY(add(rest, SP_TRY(uncommittedIn(review, leftOut, call))));

    if (patches.empty())
        return fail(ErrorKind::NotFound,
                    "There are no changes since " + review.work.before.title + ", so there is no patch.");
    for (size_t place = 0; place < patches.size(); ++place)
        SP_TRY(sink(mailOf(patches[place].first, place + 1, patches.size(), patches[place].second)));
    for (const OtherTip &tip : history.otherTips)
        leftOut.push_back({tip.ref, "Its commits are not in the series.", Omission::Withheld});
    return leftOut;
}

} // namespace sandpiper
