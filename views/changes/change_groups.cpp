#include "views/changes/change_groups.h"

#include "core/base/path.h"
#include "core/review/lock_files.h"
#include "core/review/review_store.h"
#include "views/changes/review_state.h"

#include <map>
#include <ranges>

namespace sandpiper {
namespace {

ChangeGroup::Kind kindOf(const Change &change, const Comparison &comparison, bool isOptional)
{
    if (change.item().role == TreeItem::Listing)
        return ChangeGroup::Dependencies;
    if (change.item().role == TreeItem::GitRef)
        return ChangeGroup::History;
    if (change.isEarlier)
        return ChangeGroup::Earlier;
    if (!change.risks.empty())
        return ChangeGroup::Flagged;
    if (isOptional)
        return ChangeGroup::Ignored;
    if (isLockFile(change.file()))
        return ChangeGroup::LockFiles;
    // Against an empty workspace the order is by time, which folders would break up.
    return comparison.before.isNothing() || path::above(change.file()).empty() ? ChangeGroup::Loose
                                                                               : ChangeGroup::Folder;
}

QString nameIn(ChangeGroup::Kind kind, const Change &change)
{
    const std::string folder = kind == ChangeGroup::Folder ? path::above(change.file()) : "";
    const auto nameOf = [&folder](const std::string &file) { return shown(pathWithin(file, folder).value_or(file)); };
    const QString name = nameOf(change.file()) + (change.item().type == FileType::Folder ? "/" : "");
    return change.status() == ChangeStatus::Renamed ? nameOf(change.before->file) + " → " + name : name;
}

QString titleOf(const ChangeGroup &group, const Comparison &comparison)
{
    QStringList names;
    for (const ChangeItem &item : group.items | std::views::take(3))
        names << shown(path::name(item.change->file()));
    names.removeDuplicates();
    const std::map<ChangeGroup::Kind, QString> titles = {
        {ChangeGroup::Flagged, ReviewState::tr("Could run on your computer")},
        {ChangeGroup::History, ReviewState::tr("Branches and history")},
        {ChangeGroup::LockFiles, ReviewState::tr("Lock files")},
        {ChangeGroup::Earlier, ReviewState::tr("Written before %1").arg(shown(comparison.before.title))},
        {ChangeGroup::Ignored, ReviewState::tr("Ignored by your rules")},
        {ChangeGroup::Dependencies, ReviewState::tr("Dependencies: %1").arg(names.join(", "))}};
    return titles.contains(group.kind) ? titles.at(group.kind) : group.title;
}

QString summaryOfOmissions(const Comparison &comparison)
{
    QStringList names;
    for (const Omission &omission : comparison.notCompared | std::views::take(2))
        names << (omission.file.empty() ? ReviewState::tr("part of the workspace") : shown(path::name(omission.file)));
    if (comparison.notCompared.size() > 2)
        names << ReviewState::tr("%1 more").arg(comparison.notCompared.size() - 2);
    if (!comparison.before.snapshot->showsLinks || !comparison.after.snapshot->showsLinks)
        names << ReviewState::tr("modes, links");
    return names.isEmpty() ? ReviewState::tr("git's own data") : names.join(", ");
}

} // namespace

std::vector<ChangeGroup> groupsOf(const Comparison &comparison, const Review *review)
{
    std::map<std::pair<ChangeGroup::Kind, std::string>, ChangeGroup> sorted;
    size_t listed = 0;
    for (const std::vector<Change> *changes : {&comparison.changes, &comparison.earlier}) {
        for (const Change &change : *changes | std::views::take(maxListedChanges - listed)) {
            const bool isOptional = review && review->isOptional(change);
            const ChangeGroup::Kind kind = kindOf(change, comparison, isOptional);
            const std::string folder = kind == ChangeGroup::Folder ? path::above(change.file()) : "";
            ChangeGroup &group = sorted.try_emplace({kind, folder}, ChangeGroup{kind, shown(folder)}).first->second;
            group.items.push_back(
                {&change, nameIn(kind, change), shown(change.file()), ReviewMarks::markOf(change), isOptional});
            ++listed;
        }
    }
    std::vector<ChangeGroup> groups;
    for (auto &[key, group] : sorted) {
        group.title = titleOf(group, comparison);
        groups.push_back(std::move(group));
    }
    if (const size_t more = comparison.changes.size() + comparison.earlier.size() - listed; more > 0)
        groups.push_back({ChangeGroup::NotCompared, ReviewState::tr("%1 more are not listed").arg(more)});
    if (!comparison.notCompared.empty() || !comparison.caveats.empty())
        groups.push_back(
            {ChangeGroup::NotCompared, ReviewState::tr("Not fully compared: %1").arg(summaryOfOmissions(comparison))});
    return groups;
}

} // namespace sandpiper
