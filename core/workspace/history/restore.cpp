#include "core/workspace/history/restore.h"

#include "core/base/path.h"
#include "core/git/ignore_rules.h"
#include "core/workspace/path_rules.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace sandpiper {
namespace {

bool isFolderItem(const TreeItem *item)
{
    return item && item->type == FileType::Folder;
}

/// Returns whether what is there must go before the target can come.
bool mustMakeWay(const RestoreStep &step)
{
    return step.after && (!step.before || step.before->type != step.after->type || step.before->type == FileType::Link);
}

std::string conflictOf(const RestoreStep &step, const std::set<std::string> &changedSinceSeen)
{
    const bool keepsContents = step.before && step.after && haveSameContents(*step.before, *step.after);
    if (changedSinceSeen.contains(step.file()))
        return "It has changed again since you compared.";
    if (!keepsContents && step.before && step.before->role == TreeItem::Listing)
        return "Checkpoints keep no copy of installed packages. Install them again.";
    if (!keepsContents && step.before && !step.before->isKept())
        return "The checkpoint has no copy of it.";
    if (!keepsContents && step.after && !step.after->isKept())
        return "The current contents cannot be backed up, so this could not be undone.";
    return {};
}

/// A commit never had the files that git ignores, so their absence from it says nothing.
Result<std::set<std::string>> ignoredAdditions(const std::vector<Difference> &differences, const Side &target,
                                               const Side &present)
{
    std::vector<std::string> added;
    for (const Difference &difference : target.snapshot->isFromGit ? differences : std::vector<Difference>()) {
        if (!difference.before && !isInGitFolder(difference.file()))
            added.push_back(difference.file() + (isFolderItem(difference.after) ? "/" : ""));
    }
    std::set<std::string> ignored;
    if (added.empty())
        return ignored;
    // Each side's rules are tried alone, so that no edit of them can put a file at risk.
    for (const Side *side : {&target, &present}) {
        std::map<std::string, std::string> rules;
        for (const TreeItem &item : side->snapshot->items) {
            const bool holdsRules = path::name(item.file) == ".gitignore" || item.file == ".git/info/exclude";
            if (holdsRules && item.type == FileType::File && item.isKept())
                rules[item.file] = SP_TRY(side->contentsOf(&item));
        }
        ignored.merge(SP_TRY(ignoredAmong(added, rules)));
    }
    return ignored;
}

std::string reasonToKeep(const RestoreStep &step, const Snapshot &present, bool isIgnored)
{
    const TreeItem &item = step.after ? *step.after : *step.before;
    if (item.role == TreeItem::GitRef)
        return "A restore does not move branches or change git's history.";
    if (isIgnored)
        return "Git ignores it, so no commit would have it.";
    const bool hidesFiles =
        isFolderItem(step.after) && (present.isBlindTo(item.file) || path::name(item.file) == ".git");
    const bool isCache = item.role == TreeItem::Listing && !holdsPackages(item.file);
    return (!step.before && hidesFiles) || isCache ? "It contains files that checkpoints skip." : "";
}

/// A folder cannot be deleted while anything stays in it.
void keepOccupiedFolders(std::vector<RestoreStep> &plan)
{
    std::set<std::string> occupied;
    for (RestoreStep &step : plan | std::views::reverse) {
        if (!step.before && step.isCarriedOut() && occupied.contains(step.file()))
            step.whyKept = "It contains something that is being kept.";
        if (step.after && !step.isCarriedOut())
            occupied.insert(path::above(step.file()));
    }
}

class Restorer
{
public:
    Restorer(Files &files, const std::string &root, const Side &target, const Snapshot &present, const Call &call)
        : m_files(files)
        , m_root(root)
        , m_target(target)
        , m_present(present)
        , m_call(call)
        , m_quietly(call.quietly())
    {}

    Result<RestoreOutcome> run(const std::vector<RestoreStep> &plan)
    {
        for (const RestoreStep &step : plan) {
            if (!step.conflict.empty())
                m_failed.emplace(step.file(), step.conflict);
            else if (!step.whyKept.empty())
                m_outcome.kept.push_back({step.file(), step.whyKept, Omission::Remark});
            else
                SP_TRY(unlockFoldersAbove(step.file()));
        }
        for (const RestoreStep &step : plan | std::views::reverse) {
            if (step.isCarriedOut() && mustMakeWay(step))
                SP_TRY(attempt(step.file(), [&] { return remove(step); }));
        }
        for (const RestoreStep &step : plan) {
            if (step.isCarriedOut() && step.before)
                SP_TRY(attempt(step.file(), [&] { return putBack(step); }));
        }
        // Folder modes are set last, and from the inside out, because a folder's mode may shut us out of it.
        for (const auto &[folder, permissions] : m_folderModes | std::views::reverse)
            SP_TRY(attempt(folder, [&, edit = FileEdit{FileEdit::SetMode, at(folder), {}, permissions}] {
                return m_files.edit(edit, m_quietly);
            }));

        for (const auto &[file, reason] : m_failed)
            m_outcome.conflicts.push_back({file, reason});
        m_outcome.restored = std::ranges::count_if(plan, [this](const RestoreStep &step) {
            return step.isCarriedOut() && !m_failed.contains(step.file())
                   && (!isFolderItem(step.before ? step.before : step.after) || (step.before && step.after));
        });
        return m_outcome;
    }

private:
    [[nodiscard]] std::string at(const std::string &file) const { return path::join(m_root, file); }

    Result<void> attempt(const std::string &file, const std::function<Result<void>()> &work)
    {
        if (m_failed.contains(file))
            return {};
        m_call.report(++m_attempts);
        const Result<void> done = work();
        if (!done && !concernsOneFile(done.error()))
            return Failure(done.error());
        if (!done)
            m_failed.emplace(file, done.error().message);
        return {};
    }

    Result<void> unlockFoldersAbove(const std::string &file)
    {
        const std::string folder = path::above(file);
        if (folder.empty() || !m_examined.insert(folder).second)
            return {};
        SP_TRY(unlockFoldersAbove(folder));
        const TreeItem *item = m_present.find(folder);
        if (!isFolderItem(item) || (item->permissions.value_or(0700) & 0700) == 0700)
            return {};
        const Result<void> unlocked =
            m_files.edit({FileEdit::SetMode, at(folder), {}, *item->permissions | 0700}, m_quietly);
        if (unlocked)
            m_folderModes[folder] = *item->permissions;
        return unlocked || concernsOneFile(unlocked.error()) ? Result<void>() : unlocked;
    }

    Result<void> remove(const RestoreStep &step)
    {
        Result<void> removed = m_files.edit({FileEdit::Remove, at(step.file())}, m_quietly);
        if (failedWith(removed, ErrorKind::Exists) && !step.before) {
            m_outcome.kept.push_back({step.file(), "It is not empty.", Omission::Remark});
            return {};
        }
        if (!removed && !failedWith(removed, ErrorKind::NotFound))
            return removed;
        m_folderModes.erase(step.file());
        return {};
    }

    /// What could not be made into a folder may be a link, through which a write would land elsewhere.
    [[nodiscard]] bool isBelowAFailure(const std::string &file) const
    {
        for (std::string folder = path::above(file); !folder.empty(); folder = path::above(folder)) {
            if (m_failed.contains(folder) && !isFolderItem(m_present.find(folder)))
                return true;
        }
        return false;
    }

    Result<void> putBack(const RestoreStep &step)
    {
        const TreeItem &wanted = *step.before;
        const TreeItem *there = mustMakeWay(step) ? nullptr : step.after;
        const std::string file = at(wanted.file);
        if (isBelowAFailure(wanted.file))
            return fail(ErrorKind::Failed, "Its folder could not be restored.");
        if (wanted.type == FileType::Link)
            return m_files.edit({FileEdit::MakeLink, file, wanted.target}, m_quietly);
        if (wanted.type == FileType::Folder) {
            if (wanted.permissions)
                m_folderModes[wanted.file] = *wanted.permissions;
            return there ? Result<void>() : m_files.edit({FileEdit::MakeFolder, file}, m_quietly);
        }

        if (!there || !haveSameContents(wanted, *there)) {
            Content content = Content::of(SP_TRY(m_target.contentsOf(&wanted)));
            content.executable = wanted.isExecutable();
            SP_TRY(m_files.write(file, content, m_quietly));
        }
        if (!wanted.permissions || (there && !differInMode(wanted, *there, m_target.snapshot->isFromGit)))
            return {};
        // Set-user-id is never restored: the file may now belong to someone with more rights than its first owner.
        return m_files.edit({FileEdit::SetMode, file, {}, *wanted.permissions & 0777}, m_quietly);
    }

    Files &m_files;
    const std::string &m_root;
    const Side &m_target;
    const Snapshot &m_present;
    const Call &m_call;
    Call m_quietly;
    size_t m_attempts = 0;
    std::set<std::string> m_examined;
    std::map<std::string, unsigned> m_folderModes;
    std::map<std::string, std::string> m_failed;
    RestoreOutcome m_outcome;
};

} // namespace

std::string_view RestoreStep::verb() const
{
    if (!whyKept.empty())
        return "Keep";
    if (!before)
        return "Delete";
    return after && haveSameContents(*before, *after) ? "Set the mode of" : "Put back";
}

Result<std::vector<RestoreStep>> planRestore(const Side &targetSide, const Side &presentSide,
                                             const std::set<std::string> &chosen, const Snapshot *seen)
{
    const Snapshot &target = *targetSide.snapshot;
    const Snapshot &present = *presentSide.snapshot;
    std::set<std::string> changedSinceSeen;
    for (const Difference &difference : seen ? differencesBetween(*seen, present) : std::vector<Difference>()) {
        if (!isFolderItem(difference.after))
            changedSinceSeen.insert(difference.file());
    }

    // A chosen file needs its folders to be folders, and takes with it those that were made only for it.
    const std::vector<Difference> differences = differencesBetween(target, present);
    std::set<std::string> folders;
    std::set<std::string> occupied;
    for (const Difference &difference : chosen.empty() ? std::vector<Difference>() : differences) {
        const bool isChosen = isAmong(difference.file(), chosen);
        if (!isChosen && (!difference.after || isFolderItem(difference.after)))
            continue;
        for (std::string folder = path::above(difference.file()); !folder.empty(); folder = path::above(folder))
            (isChosen ? folders : occupied).insert(folder);
    }

    const std::set<std::string> ignored = SP_TRY(ignoredAdditions(differences, targetSide, presentSide));
    std::vector<RestoreStep> plan;
    for (const Difference &difference : differences) {
        const std::string &file = difference.file();
        const bool isNeeded = folders.contains(file)
                              && (difference.before ? isFolderItem(difference.before) && !isFolderItem(difference.after)
                                                    : !occupied.contains(file));
        // Checkpoints of the first format have no record of the ignore rules, which must not pass for their absence.
        const bool isUnknown = difference.isUncertain || (file == ".git/info/exclude" && !target.hasRoles);
        if (isUnknown || !(isNeeded || isAmong(file, chosen)))
            continue;
        RestoreStep &step = plan.emplace_back(RestoreStep{difference});
        const bool isIgnored = !chosen.contains(file) && (ignored.contains(file) || ignored.contains(file + "/"));
        step.whyKept = reasonToKeep(step, present, isIgnored);
        if (step.whyKept.empty())
            step.conflict = conflictOf(step, changedSinceSeen);
    }
    keepOccupiedFolders(plan);
    return plan;
}

Result<RestoreOutcome> carryOutRestore(Files &files, const std::string &root, const std::vector<RestoreStep> &plan,
                                       const Side &target, const Snapshot &present, const Call &call)
{
    return Restorer(files, root, target, present, call).run(plan);
}

} // namespace sandpiper
