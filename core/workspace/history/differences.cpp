#include "core/workspace/history/differences.h"

namespace sandpiper {
namespace {

/// Where links are hidden, one is either not listed or listed as something that cannot be read.
bool mayBeHiddenLink(const TreeItem *link, const TreeItem *counterpart, const Snapshot &counterpartsSnapshot)
{
    if (!link || link->type != FileType::Link || counterpartsSnapshot.showsLinks)
        return false;
    return !counterpart || !counterpart->isKept() || counterpartsSnapshot.isBlindTo(counterpart->file);
}

/// Refs and listings can be compared only with their like, from a host that showed as much.
bool isIncomparable(const TreeItem *was, const TreeItem *is, const Snapshot &before, const Snapshot &after)
{
    const auto has = [](const TreeItem *item, TreeItem::Role role) { return item && item->role == role; };
    if (has(was, TreeItem::GitRef) || has(is, TreeItem::GitRef))
        return !before.hasRoles || !after.hasRoles;
    return (has(was, TreeItem::Listing) || has(is, TreeItem::Listing)) && was && is && was->type == is->type
           && (was->role != is->role || before.showsLinks != after.showsLinks);
}

} // namespace

bool haveSameContents(const TreeItem &one, const TreeItem &other)
{
    if (one.type != other.type || one.target != other.target)
        return false;
    if (one.type != FileType::File || (one.contents && other.contents))
        return one.contents == other.contents;
    if (one.touchedAt != 0 && other.touchedAt != 0)
        return one.size == other.size && one.touchedAt == other.touchedAt;
    // Not every way of reading one workspace gives fractions of a second.
    return one.size == other.size
           && (one.modifiedAt / 1000 == 0 || other.modifiedAt / 1000 == 0
               || one.modifiedAt / 1000 == other.modifiedAt / 1000);
}

bool differInMode(const TreeItem &one, const TreeItem &other, bool asGitSeesIt)
{
    return one.permissions && other.permissions
           && ((*one.permissions ^ *other.permissions) & (asGitSeesIt ? 0100 : 07777)) != 0;
}

std::string digestOf(const TreeItem &item)
{
    const std::string uncopied = std::to_string(item.size) + "@" + std::to_string(item.modifiedAt / 1000);
    return (item.contents ? hexOf(*item.contents) : uncopied) + (item.isExecutable() ? "x" : "-") + item.target;
}

std::vector<Difference> differencesBetween(const Snapshot &before, const Snapshot &after)
{
    std::vector<Difference> differences;
    auto older = before.items.begin();
    auto newer = after.items.begin();
    while (older != before.items.end() || newer != after.items.end()) {
        int order = older == before.items.end() ? 1 : -1;
        if (older != before.items.end() && newer != after.items.end())
            order = older->file.compare(newer->file);
        const TreeItem *was = order <= 0 ? &*older++ : nullptr;
        const TreeItem *is = order >= 0 ? &*newer++ : nullptr;

        if (was && is && haveSameContents(*was, *is) && !differInMode(*was, *is, before.isFromGit || after.isFromGit))
            continue;
        if (isIncomparable(was, is, before, after))
            continue;
        if (mayBeHiddenLink(was, is, after) || mayBeHiddenLink(is, was, before) || (!is && after.isBlindTo(was->file)))
            continue;
        differences.push_back({was, is, !was && before.isBlindTo(is->file)});
    }
    return differences;
}

} // namespace sandpiper
