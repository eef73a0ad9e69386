#include "core/workspace/history/comparison.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/git/private_git.h"
#include "core/workspace/history/renames.h"
#include "core/workspace/history/text_diff.h"
#include "core/workspace/path_rules.h"

#include <re2/re2.h>

#include <algorithm>
#include <climits>
#include <deque>
#include <ranges>

namespace sandpiper {
namespace {

/// Follows a link through the snapshot's other links. Returns nullopt if it leaves the workspace, as any absolute link
/// does once the workspace is somewhere else.
std::optional<std::string> whereLinkLeads(const TreeItem &link, const Snapshot &snapshot)
{
    std::string place = path::above(link.file);
    std::deque<std::string> ahead = {path::name(link.file)};
    for (int links = 0; !ahead.empty() && links <= maxLinksFollowed;) {
        const std::string name = ahead.front();
        ahead.pop_front();
        if (name == ".." && place.empty())
            return std::nullopt;
        if (name != ".")
            place = name == ".." ? path::above(place) : path::below(place, name);

        const TreeItem *item = snapshot.find(place);
        if (!item || item->type != FileType::Link)
            continue;
        if (item->target.starts_with('/'))
            return std::nullopt;
        const std::vector<std::string> names = split(item->target, '/');
        ahead.insert(ahead.begin(), names.begin(), names.end());
        place = path::above(place);
        ++links;
    }
    return place;
}

/// Where modes cannot be seen, a file that begins as a program does is the nearest that can be told.
bool isChangedProgram(const Change &change, const Side &after)
{
    if (change.after->type != FileType::File)
        return false;
    if (!change.after->permissions) {
        const std::string bytes = after.contentsOf(change.after).value_or("");
        return bytes.starts_with("#!") || bytes.starts_with("\177ELF");
    }
    const bool isSameProgram = change.status() == ChangeStatus::Modified && change.before->isExecutable()
                               && haveSameContents(*change.before, *change.after);
    return change.after->isExecutable() && !isSameProgram;
}

std::vector<Risk> risksOf(const Change &change, const Side &after, const RiskRules &rules)
{
    if (change.item().role == TreeItem::GitRef)
        return {Risk::GitRef};
    std::set<Risk> risks;
    const auto addRiskOf = [&](const std::string &file) {
        if (const std::optional<Risk> risk = rules.riskOf(file))
            risks.insert(*risk);
    };
    for (const TreeItem *item : {change.before, change.after}) {
        if (item && item->type != FileType::Folder)
            addRiskOf(item->file);
        else if (item && item->role == TreeItem::Listing && holdsPackages(item->file))
            risks.insert(Risk::Dependencies);
    }
    if (change.after && change.after->type == FileType::Link) {
        if (const std::optional<std::string> target = whereLinkLeads(*change.after, *after.snapshot))
            addRiskOf(*target);
        else
            risks.insert(Risk::OutsideLink);
        if (risks.empty() && isInGitFolder(change.file()))
            risks.insert(Risk::GitConfig);
    }
    if (change.after && isChangedProgram(change, after))
        risks.insert(Risk::Executable);
    return {risks.begin(), risks.end()};
}

int urgencyOf(const Change &change)
{
    return change.risks.empty() ? INT_MAX : static_cast<int>(change.risks.front());
}

/// What may have been there all along is worth a line only if it could run.
bool isWorthListingUncertain(const TreeItem &item, const Side &after, const RiskRules &rules)
{
    if (item.type == FileType::Folder || !rules.riskOf(item.file))
        return false;
    // Git writes such a .git for a submodule or a linked work tree, and such a line into a submodule's configuration.
    static const RE2 usualPointer(R"(gitdir: \S*\.git/(modules|worktrees)(/\w[\w.-]*)+\n?)", RE2::Latin1);
    static const RE2 submodulesConfig(R"(\.git/modules/.+/config)", RE2::Latin1);
    static const RE2 submodulesPlace(R"((?m)^\tworktree = (\.\./)+\w[\w/-]*$)", RE2::Latin1);
    if (item.type != FileType::File || !isInGitFolder(item.file) || !item.isKept())
        return true;
    std::string text = after.contentsOf(&item).value_or("?");
    if (path::name(item.file) == ".git")
        return !text.starts_with("gitdir: " + std::string(PrivateGit::folderInside))
               && !RE2::FullMatch(text, usualPointer);
    const bool isSubmodules = RE2::FullMatch(item.file, submodulesConfig);
    if (isSubmodules)
        RE2::Replace(&text, submodulesPlace, "");
    const std::string whole = "/" + item.file;
    const bool isConfig = isSubmodules || whole.ends_with("/.git/config") || whole.ends_with("/.git/config.worktree");
    return !isConfig || !isPlainGitConfig(text);
}

bool isWorthListing(const Difference &difference, const Side &before, const Side &after, const RiskRules &rules)
{
    const TreeItem &item = difference.after ? *difference.after : *difference.before;
    // `git init` makes a dozen of these, and git never runs them.
    if (item.file.ends_with(".sample") && isInGitFolder(item.file) && !(difference.before && difference.after))
        return false;
    // It is kept for a restore to read, and hides nothing from a comparison.
    if (item.file == ".git/info/exclude" && item.type == FileType::File)
        return false;
    if (difference.isUncertain)
        return isWorthListingUncertain(item, after, rules);
    if (item.type != FileType::Folder || item.role == TreeItem::Listing || (difference.before && difference.after))
        return true;
    const Snapshot &holder = *(difference.after ? after : before).snapshot;
    const bool gitWouldNotKnow = before.snapshot->isFromGit || after.snapshot->isFromGit || isInGitFolder(item.file);
    return !gitWouldNotKnow && !holder.hasItemsIn(item.file) && !holder.isBlindTo(item.file);
}

std::vector<std::string> caveatsOf(const Snapshot &before, const Snapshot &after)
{
    const auto hasModes = [](const Snapshot &snapshot) {
        const auto file = std::ranges::find_if(snapshot.items, [](const TreeItem &item) {
            return item.type == FileType::File && item.role == TreeItem::Itself;
        });
        return file == snapshot.items.end() ? snapshot.showsLinks : file->permissions.has_value();
    };
    std::vector<std::string> caveats;
    if (!hasModes(before) || !hasModes(after))
        caveats.emplace_back("Modes were not compared, because the host does not show them.");
    if (!before.showsLinks || !after.showsLinks)
        caveats.emplace_back("Links were not compared, because the host hides them.");
    if (!before.isFromGit && !after.isFromGit && after.find(".git"))
        caveats.emplace_back("Of .git, only hooks, configuration and refs are compared.");
    const auto hasRole = [](const TreeItem &item) { return item.role != TreeItem::Itself; };
    if (!before.hasRoles && !before.isFromGit && !before.items.empty() && std::ranges::any_of(after.items, hasRole))
        caveats.emplace_back("Refs and installed packages were not compared, because the checkpoint was taken by an "
                             "earlier Sandpiper.");
    return caveats;
}

} // namespace

Result<std::string> Side::contentsOf(const TreeItem *item) const
{
    if (!item || (item->type == FileType::Folder && item->role != TreeItem::Listing))
        return "";
    if (item->role == TreeItem::GitRef)
        return item->target + '\n';
    if (item->type == FileType::Link)
        return item->target;
    if (item->contents)
        return load(*item->contents);
    const auto omission = std::ranges::lower_bound(snapshot->omissions, item->file, {}, &Omission::file);
    const bool isExplained = omission != snapshot->omissions.end() && omission->file == item->file;
    return fail(ErrorKind::Unsupported, "There is no copy of it." + (isExplained ? " " + omission->reason : ""));
}

Result<std::map<std::string, std::string>> Side::filesNamed(std::string_view name) const
{
    std::map<std::string, std::string> texts;
    for (const TreeItem &item : snapshot->items) {
        if (item.file.ends_with(name) && item.type == FileType::File && item.isKept()
            && ("/" + item.file).ends_with("/" + std::string(name)))
            texts[item.file] = SP_TRY(contentsOf(&item));
    }
    return texts;
}

Side Side::with(const std::map<std::string, std::string> &contents) const
{
    const auto changed = std::make_shared<Snapshot>(*snapshot);
    const auto held = std::make_shared<std::map<ObjectId, std::string>>();
    for (const auto &[file, bytes] : contents) {
        TreeItem &item = *std::ranges::lower_bound(changed->items, file, {}, &TreeItem::file);
        item.size = bytes.size();
        item.contents = held->emplace(idOfContents(bytes), bytes).first->first;
    }
    Side side = *this;
    side.snapshot = changed;
    side.load = [held, others = load](const ObjectId &id) { return held->contains(id) ? held->at(id) : others(id); };
    return side;
}

Result<std::map<std::string, std::string>> ignoreFilesOf(const Side &side)
{
    std::map<std::string, std::string> rules = SP_TRY(side.filesNamed(".gitignore"));
    rules.merge(SP_TRY(side.filesNamed(".git/info/exclude")));
    return rules;
}

std::string_view nameOf(ChangeStatus status)
{
    constexpr std::array names = {"added", "modified", "deleted", "renamed"};
    return names.at(static_cast<size_t>(status));
}

ChangeStatus Change::status() const
{
    if (!before || !after)
        return after ? ChangeStatus::Added : ChangeStatus::Deleted;
    return before->file == after->file ? ChangeStatus::Modified : ChangeStatus::Renamed;
}

Result<Comparison> compareSides(Side before, Side after, const RiskRules &rules, const Call &call)
{
    std::vector<Change> changes;
    for (const Difference &difference : differencesBetween(*before.snapshot, *after.snapshot)) {
        Change change{difference};
        // A file that has given way to a full folder, or the reverse, is simply deleted or added.
        if (change.before && change.after && change.before->type != change.after->type) {
            if (before.snapshot->hasItemsIn(change.file()))
                change.before = nullptr;
            else if (after.snapshot->hasItemsIn(change.file()))
                change.after = nullptr;
        }
        if (isWorthListing(change, before, after, rules))
            changes.push_back(change);
    }
    SP_TRY(findRenames(changes, before, after, call));

    const bool asGitSeesIt = before.snapshot->isFromGit || after.snapshot->isFromGit;
    for (Change &change : changes) {
        SP_TRY(call.check());
        change.modeChanged = change.before && change.after && change.before->type == change.after->type
                             && differInMode(*change.before, *change.after, asGitSeesIt);
        change.risks = risksOf(change, after, rules);
    }
    std::ranges::stable_sort(changes, {}, urgencyOf);

    std::vector<Omission> notCompared;
    std::ranges::set_union(after.snapshot->omissions, before.snapshot->omissions, std::back_inserter(notCompared), {},
                           &Omission::file, &Omission::file);
    std::vector<std::string> caveats = caveatsOf(*before.snapshot, *after.snapshot);
    for (const Side *side : {&after, &before}) {
        if (!side->caveat.empty())
            caveats.insert(caveats.begin(), side->caveat);
    }
    return Comparison{std::move(before), std::move(after), std::move(changes), std::move(notCompared),
                      std::move(caveats)};
}

bool wasWrittenSince(const TreeItem &item, Timestamp time)
{
    // Some hosts give whole seconds.
    const std::int64_t written = std::max(item.modifiedAt, item.touchedAt / 1'000'000);
    return written == 0 || written / 1000 >= epochMilliseconds(time) / 1000;
}

void sortNewestFirst(std::vector<Change> &changes)
{
    std::ranges::stable_sort(
        changes, {}, [](const Change &change) { return std::pair(urgencyOf(change), -change.item().modifiedAt); });
}

void addEarlierFiles(Comparison &comparison, std::optional<Timestamp> createdAt, const RiskRules &rules)
{
    std::set<const TreeItem *> listed;
    std::ranges::transform(comparison.changes, std::inserter(listed, listed.end()), &Change::after);
    std::vector<Change> earlier;
    for (const TreeItem &item : comparison.after.snapshot->items) {
        if (item.type == FileType::Folder || isInGitFolder(item.file) || listed.contains(&item)
            || (createdAt && !wasWrittenSince(item, *createdAt)))
            continue;
        Change &change = earlier.emplace_back(Change{{nullptr, &item}});
        change.isEarlier = true;
        change.risks = risksOf(change, comparison.after, rules);
    }
    sortNewestFirst(earlier);
    comparison.earlier = std::move(earlier);
}

bool isAmong(const std::string &file, const std::set<std::string> &chosen)
{
    for (std::string place = file; !place.empty(); place = path::above(place)) {
        if (chosen.contains(place))
            return true;
    }
    return chosen.empty() || chosen.contains("");
}

void narrowTo(Comparison &comparison, const std::set<std::string> &chosen)
{
    std::erase_if(comparison.changes, [&chosen](const Change &change) {
        return !isAmong(change.file(), chosen) && !(change.before && isAmong(change.before->file, chosen));
    });
    std::erase_if(comparison.earlier, [&chosen](const Change &change) { return !isAmong(change.file(), chosen); });
    std::erase_if(comparison.notCompared, [&chosen](const Omission &omission) {
        const auto isWithinIt = [&omission](const std::string &file) { return isAmong(file, {omission.file}); };
        return !isAmong(omission.file, chosen) && std::ranges::none_of(chosen, isWithinIt);
    });
}

Result<std::set<std::string>> completeChoice(const Comparison &comparison, std::set<std::string> chosen)
{
    for (const std::string &file : chosen) {
        const auto mayHaveIt = [&file](const Side &side) {
            return side.snapshot->find(file) || side.snapshot->isBlindTo(file);
        };
        if (!file.empty() && !mayHaveIt(comparison.before) && !mayHaveIt(comparison.after))
            return fail(ErrorKind::NotFound, "Neither of the compared versions has " + printable(file) + ".");
    }
    std::set<std::string> others;
    for (const Change &change : comparison.changes) {
        if (change.status() == ChangeStatus::Renamed
            && isAmong(change.before->file, chosen) != isAmong(change.file(), chosen))
            others.insert({change.before->file, change.file()});
    }
    chosen.merge(others);
    return chosen;
}

} // namespace sandpiper
