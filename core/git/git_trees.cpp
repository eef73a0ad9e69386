#include "core/git/git_trees.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/files.h"

#include <algorithm>

namespace sandpiper {
namespace {

GitTrees::Tree treeIn(const std::optional<GitTreeEntry> &entry)
{
    return entry && entry->isFolder() ? GitTrees::Tree(entry->id) : std::nullopt;
}

std::optional<GitTreeEntry> leafIn(const std::optional<GitTreeEntry> &entry)
{
    return entry && !entry->isFolder() ? entry : std::nullopt;
}

template <typename Entries>
std::optional<GitTreeEntry> entryNamed(const Entries &entries, const std::string &name)
{
    const auto found = entries.find(name);
    return found == entries.end() ? std::nullopt : std::optional(found->second);
}

} // namespace

Result<GitTrees::Tree> GitTrees::ofCommit(std::optional<ObjectId> commit)
{
    return commit ? Tree(SP_TRY(readGitCommit(m_objects, *commit)).tree) : std::nullopt;
}

Result<const GitTrees::Entries *> GitTrees::entriesOf(Tree tree)
{
    if (!m_entries.contains(tree)) {
        Entries entries;
        const std::string bytes = SP_TRY(m_objects.get(tree.value(), maxGitRecordBytes, ObjectStore::Kind::Tree));
        for (const GitTreeEntry &entry : SP_TRY(parseGitTree(bytes)))
            entries.emplace(entry.name, entry);
        m_entries.emplace(tree, std::move(entries));
    }
    return &m_entries.at(tree);
}

Result<std::optional<GitTreeEntry>> GitTrees::find(Tree tree, const std::string &file)
{
    std::optional<GitTreeEntry> entry;
    for (const std::string &name : split(file, '/')) {
        entry = entryNamed(*SP_TRY(entriesOf(tree)), name);
        tree = treeIn(entry);
    }
    return entry;
}

Result<std::optional<std::string>> GitTrees::submoduleAround(Tree tree, const std::string &file)
{
    std::string folder;
    for (const std::string &name : split(path::above(file), '/')) {
        const std::optional<GitTreeEntry> entry = entryNamed(*SP_TRY(entriesOf(tree)), name);
        folder = path::below(folder, name);
        if (entry && entry->mode == GitTreeEntry::submoduleMode)
            return folder;
        tree = treeIn(entry);
    }
    return std::nullopt;
}

Result<std::vector<TreeDifference>> GitTrees::differences(Tree before, Tree after, const Call &call)
{
    std::vector<TreeDifference> found;
    SP_TRY(compare({}, before, after, found, call));
    return found;
}

Result<void> GitTrees::compare(const std::string &folder, Tree before, Tree after, std::vector<TreeDifference> &found,
                               const Call &call)
{
    if (before == after)
        return {};
    SP_TRY(call.check());
    if (std::cmp_greater(std::ranges::count(folder, '/'), maxFolderDepth))
        return tooDeep();
    const Entries &older = *SP_TRY(entriesOf(before));
    const Entries &newer = *SP_TRY(entriesOf(after));
    Entries either = newer;
    either.insert(older.begin(), older.end());
    for (const auto &[name, any] : either) {
        // A few small trees that repeat each other can stand for billions of files.
        if (found.size() == maxDifferences)
            return fail(ErrorKind::TooLarge, "A commit has more than " + counted(maxDifferences, "file") + ".");
        const std::optional<GitTreeEntry> was = entryNamed(older, name);
        const std::optional<GitTreeEntry> is = entryNamed(newer, name);
        if (leafIn(was) != leafIn(is))
            found.push_back({path::below(folder, name), leafIn(was), leafIn(is)});
        SP_TRY(compare(path::below(folder, name), treeIn(was), treeIn(is), found, call));
    }
    return {};
}

Result<ObjectId> GitTrees::updated(Tree tree, const TreeUpdates &updates)
{
    if (tree && updates.empty())
        return *tree;
    return m_objects.put(formatGitTree(SP_TRY(update({}, tree, updates))), ObjectStore::Kind::Tree);
}

Result<std::vector<GitTreeEntry>> GitTrees::update(const std::string &folder, Tree tree, const TreeUpdates &updates)
{
    // By each name in this folder. The update of the name itself has an empty path.
    std::map<std::string, TreeUpdates> byName;
    for (const auto &[file, entry] : updates) {
        const size_t slash = file.find('/');
        byName[file.substr(0, slash)][slash == std::string::npos ? "" : file.substr(slash + 1)] = entry;
    }
    Entries entries = *SP_TRY(entriesOf(tree));
    for (auto &[name, inside] : byName) {
        const std::optional<GitTreeEntry> old = entryNamed(entries, name);
        const auto own = inside.extract("");
        const std::optional<GitTreeEntry> leaf = own ? own.mapped() : leafIn(old);
        std::vector<GitTreeEntry> below = SP_TRY(update(path::below(folder, name), treeIn(old), inside));
        if (leaf && !below.empty())
            return fail(ErrorKind::Conflict,
                        printable(path::below(folder, name)) + " would be both a file and a folder.", {},
                        "Take the changes to both, or to neither.");
        entries.erase(name);
        if (leaf)
            entries[name] = {leaf->mode, name, leaf->id};
        if (!below.empty()) {
            const ObjectId id = SP_TRY(m_objects.put(formatGitTree(std::move(below)), ObjectStore::Kind::Tree));
            entries[name] = {GitTreeEntry::folderMode, name, id};
        }
    }
    std::vector<GitTreeEntry> all;
    std::ranges::transform(entries, std::back_inserter(all), &Entries::value_type::second);
    return all;
}

} // namespace sandpiper
