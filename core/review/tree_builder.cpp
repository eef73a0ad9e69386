#include "core/review/tree_builder.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <algorithm>

namespace sandpiper {
namespace {

unsigned gitModeOf(const WorkFile &chosen, const std::optional<GitTreeEntry> &existing, bool merges)
{
    const TreeItem &item = *chosen.after;
    if (item.type == FileType::Link)
        return GitTreeEntry::linkMode;
    const bool keepsMode = !item.permissions || (merges && chosen.before && !differInMode(*chosen.before, item, true));
    if (keepsMode && existing && existing->mode != GitTreeEntry::linkMode)
        return existing->mode;
    return (item.permissions.value_or(0) & 0100) != 0 ? GitTreeEntry::programMode : GitTreeEntry::fileMode;
}

Failure conflictWithHead(const std::string &file)
{
    return fail(ErrorKind::Conflict,
                "The changes to " + printable(file) + " conflict with what your repository has checked out.", {},
                "Check out the commit that the work started from, leave that file out, or apply the work to your "
                "working files, which shows the conflicts.");
}

} // namespace

TreeBuilder::TreeBuilder(const Review &review, std::string folder, const History &history, ObjectStore &objects,
                         const Call &call)
    : m_review(review)
    , m_folder(std::move(folder))
    , m_history(history)
    , m_objects(objects)
    , m_call(call)
    , m_trees(objects)
{}

Result<ObjectId> TreeBuilder::uncommitted(std::vector<WorkFile> files)
{
    const GitTrees::Tree head = SP_TRY(m_trees.ofCommit(m_history.head));
    const Snapshot &present = *m_review.work.after.snapshot;
    std::set<std::string> listed;
    std::ranges::transform(files, std::inserter(listed, listed.end()), &WorkFile::file);

    // What was committed and then undone in the working files is in no review, and must not stay on the branch.
    for (const auto &[name, was, is] :
         SP_TRY(m_trees.differences(SP_TRY(m_trees.ofCommit(m_history.start)), head, m_call))) {
        const std::string file = path::below(m_folder, name);
        const TreeItem *item = present.find(file);
        const bool isLink = (is && is->mode == GitTreeEntry::linkMode) || (was && was->mode == GitTreeEntry::linkMode);
        if (m_folder.starts_with('/') || listed.contains(file) || m_review.ignored.contains(file)
            || (isLink && !present.showsLinks))
            continue;
        // A commit may stop tracking a file, and leave it where it is.
        if (item && item->isKept() && is)
            files.push_back({.file = file, .after = item->type == FileType::Folder ? nullptr : item});
        else if (!item && !present.isBlindTo(file))
            files.push_back({file});
    }
    return m_trees.updated(head, SP_TRY(update(head, files, false)));
}

Result<TreeUpdates> TreeBuilder::updatesOf(std::optional<ObjectId> base, const std::vector<WorkFile> &files)
{
    m_base = base;
    const bool isOwnStart = base == m_history.start || base == m_review.work.before.commit;
    return update(SP_TRY(m_trees.ofCommit(base)), files, base && !isOwnStart);
}

Result<TreeUpdates> TreeBuilder::update(GitTrees::Tree tree, const std::vector<WorkFile> &files, bool merges)
{
    TreeUpdates updates;
    for (const WorkFile &chosen : files) {
        SP_TRY(m_call.check());
        const std::string name = pathWithin(chosen.file, m_folder).value();
        const Entry there = SP_TRY(leafAt(tree, chosen.file));
        if (there && there->mode == GitTreeEntry::submoduleMode)
            continue;
        if (!chosen.after && m_history.repository && !m_index)
            m_index.emplace(SP_TRY(m_history.repository->record("index", m_call)));
        // A file that a sparse checkout has dropped from the working files is not deleted.
        if (!chosen.after && m_index && m_index->skips(name))
            continue;

        const Result<Entry> entry =
            entryOf(chosen, chosen.before ? SP_TRY(leafAt(tree, chosen.before->file)) : there, merges);
        if (entry) {
            updates[name] = *entry;
            continue;
        }
        if (!concernsOneFile(entry.error()))
            return Failure(entry.error());
        m_omissions.push_back({chosen.file, entry.error().message});
        // A renamed file that cannot have its new name keeps its old one.
        if (chosen.before)
            updates.erase(pathWithin(chosen.before->file, m_folder).value_or(""));
    }
    return updates;
}

Result<TreeBuilder::Entry> TreeBuilder::entryOf(const WorkFile &chosen, const Entry &existing, bool merges)
{
    if (!chosen.after && (!merges || chosen.isMovedAway || !existing))
        return std::nullopt;
    const bool isLink = chosen.after && chosen.after->type == FileType::Link;
    if (gitForbids(chosen.file, isLink))
        return fail(ErrorKind::Denied, "Git forbids that name.");
    const Conversion conversion = isLink ? Conversion() : SP_TRY(conversionOf(chosen.file));
    if (conversion.isFiltered && chosen.after)
        return committedAs(chosen, {ErrorKind::Denied,
                                    "Git would pass it through a filter, which Sandpiper never runs. Commit it "
                                    "in the sandbox, or apply it to your working files."});
    // Most files of a take are as the sandbox committed them, and need no reading.
    if (chosen.after && existing && chosen.after->contents == existing->id && chosen.leftOutHunks.empty())
        return GitTreeEntry{gitModeOf(chosen, existing, merges), {}, existing->id};
    Result<std::string> working = contentsOf(m_review, chosen, m_call);
    if (!working)
        return concernsOneFile(working.error()) ? committedAs(chosen, working.error()) : Failure(working.error());

    const bool needsExisting = existing && (merges || conversion.text == Conversion::IfItLooksSo);
    const std::string yours = needsExisting ? SP_TRY(m_objects.get(existing->id, ChosenWork::maxFileSize)) : "";
    std::string bytes = conversion.toCommitted(std::move(*working), yours);
    const bool hasEarlier = chosen.before && chosen.before->isKept();
    if (merges && existing && !hasEarlier && chosen.after && bytes != yours) {
        // With nothing to merge from, only the user's history can show that the sandbox's version is merely older.
        if (SP_TRY(wasOnceCommitted(chosen.file, idOfContents(bytes))))
            return existing;
        m_omissions.push_back(
            {chosen.file, "Its earlier version is not known, so it replaces yours on the branch.", Omission::Remark});
    } else if (merges && existing && hasEarlier) {
        const std::string base = conversion.toCommitted(SP_TRY(m_review.work.before.contentsOf(chosen.before)), yours);
        Result<MergedText> merged = mergeTexts(base, yours, bytes);
        if (!merged || merged->hasConflicts || ((isLink || !chosen.after) && yours != base && yours != bytes))
            return conflictWithHead(chosen.file);
        bytes = std::move(merged->text);
    }
    if (!chosen.after)
        return std::nullopt;
    const ObjectId id = SP_TRY(m_objects.put(bytes));
    return GitTreeEntry{gitModeOf(chosen, existing, merges), {}, id};
}

/// A file that cannot be read or converted here can still be taken as the sandbox committed it.
Result<TreeBuilder::Entry> TreeBuilder::committedAs(const WorkFile &chosen, const Error &whyNotRead)
{
    const Entry committed = SP_TRY(leafAt(SP_TRY(m_trees.ofCommit(m_history.head)), chosen.file));
    if (!committed || !chosen.after || !chosen.leftOutHunks.empty())
        return Failure(whyNotRead);
    if (!m_index)
        m_index.emplace(SP_TRY(m_history.repository->record("index", m_call)));
    const TreeItem &item = *chosen.after;
    const bool isSame = item.contents == committed->id
                        || m_index->vouchesFor(pathWithin(chosen.file, m_folder).value(), committed->id, item.size,
                                               item.modifiedAt / 1000);
    return isSame ? Result<Entry>(committed) : Failure(whyNotRead);
}

Result<bool> TreeBuilder::wasOnceCommitted(const std::string &file, const ObjectId &contents)
{
    constexpr int maxCommits = 200;
    std::optional<ObjectId> next = m_base;
    for (int count = 0; count < maxCommits && next && m_objects.has(*next); ++count) {
        const GitCommit commit = SP_TRY(readGitCommit(m_objects, *next));
        if (const Entry entry = leafAt(commit.tree, file).value_or(std::nullopt); entry && entry->id == contents)
            return true;
        next = commit.firstParent();
    }
    return false;
}

Result<Conversion> TreeBuilder::conversionOf(const std::string &file)
{
    if (m_attributes.empty()) {
        for (const Side *side : {&m_review.work.after, &m_review.work.before})
            m_attributes.push_back(SP_TRY(attributesIn(*side, m_folder, m_history.repository.get(), m_call)));
    }
    const std::string name = pathWithin(file, m_folder).value();
    Conversion conversion = m_attributes.front().conversionOf(name);
    // A filter may be what encrypts a file, so removing its attribute must not get the file committed in the clear.
    conversion.isFiltered |= m_attributes.back().conversionOf(name).isFiltered;
    return conversion;
}

Result<TreeBuilder::Entry> TreeBuilder::leafAt(GitTrees::Tree tree, const std::string &file)
{
    const Entry entry = SP_TRY(m_trees.find(tree, pathWithin(file, m_folder).value_or("")));
    return entry && entry->isFolder() ? std::nullopt : entry;
}

} // namespace sandpiper
