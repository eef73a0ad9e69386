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
        ignored.merge(SP_TRY(ignoredAmong(added, SP_TRY(ignoreFilesOf(*side)))));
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
    {}

    Result<RestoreOutcome> run(const std::vector<RestoreStep> &plan)
    {
        for (const RestoreStep &step : plan) {
            if (!step.conflict.empty())
                m_failed.emplace(step.file(), step.conflict);
            else if (!step.whyKept.empty())
                m_outcome.kept.push_back({step.file(), step.whyKept, Omission::Remark});
            else
                noteLockedFoldersAbove(step.file());
        }
        SP_TRY(unlockFolders());
        SP_TRY(change(plan));
        SP_TRY(lockFolders());

        for (const auto &[file, reason] : m_failed)
            m_outcome.conflicts.push_back({file, reason});
        m_outcome.restored = std::ranges::count_if(plan, [this](const RestoreStep &step) {
            return step.isCarriedOut() && !m_failed.contains(step.file())
                   && (!isFolderItem(step.before ? step.before : step.after) || (step.before && step.after));
        });
        return m_outcome;
    }

private:
    static bool shutsOwnerOut(unsigned permissions) { return (permissions & 0700) != 0700; }

    Result<BatchFailures> apply(FileBatch batch)
    {
        return batch.isEmpty() ? BatchFailures() : m_files.apply(m_root, std::move(batch), m_call.quietly());
    }

    void noteLockedFoldersAbove(const std::string &file)
    {
        for (std::string folder = path::above(file); !folder.empty() && m_examined.insert(folder).second;
             folder = path::above(folder)) {
            if (const TreeItem *item = m_present.find(folder);
                isFolderItem(item) && shutsOwnerOut(item->permissions.value_or(0700)))
                m_lockedFolders[folder] = *item->permissions;
        }
    }

    Result<void> unlockFolders()
    {
        FileBatch batch;
        for (const auto &[folder, permissions] : m_lockedFolders)
            batch.modes.push_back({folder, permissions | 0700});
        for (const auto &[folder, why] : SP_TRY(apply(std::move(batch))))
            m_lockedFolders.erase(folder);
        return {};
    }

    /// This goes from the inside out, because each mode may shut us out of its folder.
    Result<void> lockFolders()
    {
        FileBatch batch;
        for (const auto &[folder, permissions] : m_lockedFolders | std::views::reverse) {
            if (!m_failed.contains(folder))
                batch.modes.push_back({folder, permissions});
        }
        for (const auto &[folder, why] : SP_TRY(apply(std::move(batch))))
            m_failed.emplace(folder, why.message);
        return {};
    }

    Result<void> change(const std::vector<RestoreStep> &plan)
    {
        FileBatch batch{.replacesFiles = true, .open = std::bind_front(&Restorer::open, this)};
        batch.items.reserve(plan.size());
        for (const RestoreStep &step : plan | std::views::reverse) {
            if (step.isCarriedOut() && mustMakeWay(step))
                batch.removals.push_back(step.file());
        }
        for (const RestoreStep &step : plan) {
            if (step.isCarriedOut() && step.before && isBelowAFailure(step.file()))
                m_failed.emplace(step.file(), "Its folder could not be restored.");
            else if (step.isCarriedOut() && step.before)
                putBack(step, batch);
        }

        const BatchFailures failures = SP_TRY(apply(std::move(batch)));
        for (const RestoreStep &step : plan) {
            const auto failure = failures.find(step.file());
            if (failure != failures.end() && failure->second.kind == ErrorKind::Exists && !step.before)
                m_outcome.kept.push_back({step.file(), "It is not empty.", Omission::Remark});
            else if (failure != failures.end())
                m_failed.emplace(step.file(), failure->second.message);
            else if (step.isCarriedOut() && !isFolderItem(step.before))
                m_lockedFolders.erase(step.file());
        }
        return {};
    }

    /// What cannot be made into a folder may be a link, through which a write would land elsewhere.
    [[nodiscard]] bool isBelowAFailure(const std::string &file) const
    {
        for (std::string folder = path::above(file); !folder.empty(); folder = path::above(folder)) {
            if (m_failed.contains(folder) && !isFolderItem(m_present.find(folder)))
                return true;
        }
        return false;
    }

    void putBack(const RestoreStep &step, FileBatch &batch)
    {
        const TreeItem &wanted = *step.before;
        const TreeItem *there = mustMakeWay(step) ? nullptr : step.after;
        std::optional<unsigned> permissions = wanted.permissions;
        if (wanted.type == FileType::File && there && !differInMode(wanted, *there, m_target.snapshot->isFromGit))
            permissions.reset();
        // Set-user-id is never restored: the file may now belong to someone with more rights than its first owner.
        else if (wanted.type == FileType::File && permissions)
            *permissions &= 0777;

        const bool isMade = !there || (there->type == FileType::File && !haveSameContents(wanted, *there));
        if (isMade)
            batch.items.push_back({wanted.file, wanted.type, wanted.target, permissions});
        if (!permissions || (isMade && wanted.type != FileType::Folder))
            return;
        if (wanted.type == FileType::Folder && shutsOwnerOut(*permissions)) {
            m_lockedFolders[wanted.file] = *permissions;
        } else {
            m_lockedFolders.erase(wanted.file);
            batch.modes.push_back({wanted.file, *permissions});
        }
    }

    Result<Content> open(const FileBatch::Item &item)
    {
        m_call.report(++m_opened);
        const TreeItem *wanted = m_target.snapshot->find(item.file);
        Content content = Content::of(SP_TRY(m_target.contentsOf(wanted)));
        content.executable = wanted->isExecutable();
        return content;
    }

    Files &m_files;
    const std::string &m_root;
    const Side &m_target;
    const Snapshot &m_present;
    const Call &m_call;
    size_t m_opened = 0;
    std::set<std::string> m_examined;
    std::map<std::string, unsigned> m_lockedFolders; ///< The modes that they get at the end.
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
    plan.reserve(chosen.empty() ? differences.size() : 0);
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
