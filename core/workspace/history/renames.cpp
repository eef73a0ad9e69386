#include "core/workspace/history/renames.h"

#include "core/git/git_attributes.h"
#include "core/workspace/history/text_diff.h"
#include "core/workspace/path_rules.h"

#include <git2/sys/hashsig.h>

#include <algorithm>
#include <map>

namespace sandpiper {
namespace {

constexpr int minSimilarity = 50;

/// Every pair is tried, so beyond this many only exact renames are found.
constexpr size_t maxPairsTried = 250'000;

using Signature = std::shared_ptr<git_hashsig>;

/// Returns null for a file that is not text, or is too short to compare.
Signature signatureOf(const Side &side, const TreeItem *item)
{
    const std::string bytes = item->size <= mebibyte ? side.contentsOf(item).value_or("") : "";
    git_hashsig *made = nullptr;
    if (bytes.empty() || looksBinary(bytes)
        || git_hashsig_create(&made, bytes.data(), bytes.size(), GIT_HASHSIG_NORMAL) != 0)
        return nullptr;
    return {made, git_hashsig_free};
}

/// The deletion is left with neither side, to be erased.
void joinAsRename(Change &added, Change &deleted, int similarity)
{
    added.before = std::exchange(deleted.before, nullptr);
    added.similarity = similarity;
}

void joinExact(const std::vector<Change *> &added, const std::vector<Change *> &deleted)
{
    std::multimap<ObjectId, Change *> byContents;
    for (Change *change : deleted)
        byContents.emplace(*change->before->contents, change);
    for (Change *change : added) {
        const auto identical = byContents.lower_bound(*change->after->contents);
        if (identical == byContents.end() || identical->first != change->after->contents)
            continue;
        joinAsRename(*change, *identical->second, 100);
        byContents.erase(identical);
    }
}

Result<void> joinSimilar(const std::vector<Change *> &added, const std::vector<Change *> &deleted, const Side &before,
                         const Side &after, const Call &call)
{
    std::vector<Signature> signatures;
    for (const Change *change : deleted) {
        SP_TRY(call.check());
        signatures.push_back(signatureOf(before, change->before));
    }
    for (Change *change : added) {
        SP_TRY(call.check());
        const Signature mine = signatureOf(after, change->after);
        Change *likeliest = nullptr;
        int best = minSimilarity - 1;
        for (size_t place = 0; mine && place < deleted.size(); ++place) {
            const bool isFree = signatures[place] && deleted[place]->before;
            if (const int score = isFree ? git_hashsig_compare(mine.get(), signatures[place].get()) : 0; score > best) {
                best = score;
                likeliest = deleted[place];
            }
        }
        if (likeliest)
            joinAsRename(*change, *likeliest, std::min(best, 99));
    }
    return {};
}

} // namespace

Result<void> findRenames(std::vector<Change> &changes, const Side &before, const Side &after, const Call &call)
{
    std::vector<Change *> added;
    std::vector<Change *> deleted;
    for (Change &change : changes) {
        const TreeItem &item = change.item();
        if ((!change.before || !change.after) && item.isKept() && item.contents && item.size > 0
            && !isInGitFolder(item.file))
            (change.after ? added : deleted).push_back(&change);
    }

    joinExact(added, deleted);
    std::erase_if(added, [](const Change *change) { return change->before; });
    std::erase_if(deleted, [](const Change *change) { return !change->before; });
    if (!added.empty() && !deleted.empty() && added.size() * deleted.size() <= maxPairsTried)
        SP_TRY(joinSimilar(added, deleted, before, after, call));
    std::erase_if(changes, [](const Change &change) { return !change.before && !change.after; });
    return {};
}

} // namespace sandpiper
