#include "core/workspace/history/commit_state.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <sys/stat.h>

#include <algorithm>

namespace sandpiper {
namespace {

/// Puts the files of commits into a snapshot.
class CommitReader
{
public:
    /// `like` has files whose sizes need not be looked up. It may be null.
    explicit CommitReader(const Snapshot *like = nullptr)
        : m_like(like)
    {}

    Result<void> add(const std::string &file, const GitTreeEntry &entry, ObjectStore &objects)
    {
        constexpr size_t maxTargetLength = 4096;
        if (m_snapshot.items.size() >= Snapshot::maxItems)
            return fail(ErrorKind::TooLarge, "A commit has more than " + counted(Snapshot::maxItems, "file") + ".");
        for (std::string folder = path::above(file); !folder.empty() && m_folders.insert(folder).second;
             folder = path::above(folder))
            m_snapshot.items.push_back({folder, FileType::Folder});

        TreeItem &item = m_snapshot.items.emplace_back(TreeItem{file});
        if (entry.mode == GitTreeEntry::submoduleMode) {
            item.role = TreeItem::GitRef;
            item.target = hexOf(entry.id);
        } else if (S_ISLNK(entry.mode)) {
            item.type = FileType::Link;
            item.target = objects.get(entry.id, maxTargetLength).value_or("");
        } else {
            describeFile(item, entry, objects);
        }
        return {};
    }

    void addSubmodule(const std::string &folder, bool isRead)
    {
        for (std::string above = folder; !above.empty() && m_folders.insert(above).second; above = path::above(above))
            m_snapshot.items.push_back({above, FileType::Folder});
        if (!isRead)
            omit(folder, "It is a submodule that is not checked out, or whose commit is missing.");
    }

    void omit(const std::string &file, std::string reason)
    {
        m_snapshot.omissions.push_back({file, std::move(reason)});
    }

    std::shared_ptr<Snapshot> finish(bool hasRoles)
    {
        m_snapshot.hasRoles = hasRoles;
        m_snapshot.sort();
        return std::make_shared<Snapshot>(std::move(m_snapshot));
    }

private:
    void describeFile(TreeItem &item, const GitTreeEntry &entry, ObjectStore &objects)
    {
        const TreeItem *same = m_like ? m_like->find(item.file) : nullptr;
        const Result<std::uint64_t> size = same && same->contents == entry.id ? same->size : objects.sizeOf(entry.id);
        item.permissions = (entry.mode & S_IXUSR) != 0 ? 0755 : 0644;
        item.size = size.value_or(0);
        if (size && *size <= Snapshot::maxFileSize)
            item.contents = entry.id;
        else
            omit(item.file, size ? "It is larger than " + formatSize(Snapshot::maxFileSize) + "."
                                 : "The repository does not have its contents.");
    }

    const Snapshot *m_like;
    Snapshot m_snapshot{.isFromGit = true};
    std::set<std::string> m_folders;
};

/// The repositories of one commit and its submodules, by their folders.
using RepositoriesByFolder = std::map<std::string, std::shared_ptr<RepositoryCopy>>;

Result<void> readCommit(const RepositoryFinder &find, const std::string &folder, const ObjectId &id, const Side *files,
                        CommitReader &reader, RepositoriesByFolder &repositories, const Call &call)
{
    const std::shared_ptr<RepositoryCopy> repository = repositories[folder] = SP_TRY(find(folder));
    reader.omit(path::below(folder, ".git"),
                "A commit has no record of it, so its hooks and any unusual configuration count as added.");
    GitTrees trees(repository->objects());
    std::optional<GitIndex> index;
    for (const auto &[name, none, entry] : SP_TRY(trees.differences({}, SP_TRY(trees.ofCommit(id)), call))) {
        const std::string file = path::below(folder, name);
        if (files && !files->snapshot->find(file)) {
            if (!index)
                index.emplace(SP_TRY(repository->record("index", call)));
            if (index->skips(name))
                continue;
        }
        if (entry.value().mode != GitTreeEntry::submoduleMode) {
            SP_TRY(reader.add(file, *entry, repository->objects()));
            continue;
        }
        const bool isRead = find(file)
                                .map([&wanted = entry->id](const auto &inner) { return inner->objects().has(wanted); })
                                .value_or(false);
        reader.addSubmodule(file, isRead);
        if (isRead)
            SP_TRY(readCommit(find, file, entry->id, files, reader, repositories, call));
    }
    return {};
}

/// Returns the files of one repository that a checkout would give other contents than the commit has.
Result<std::map<std::string, std::string>> convertedFiles(const Side &commit, const Side &files,
                                                          const std::string &folder,
                                                          const RepositoriesByFolder &repositories, const Call &call)
{
    const RepositoryCopy &repository = *repositories.at(folder);
    std::optional<GitAttributes> attributes;
    std::optional<GitIndex> index;
    std::map<std::string, std::string> converted;
    for (const auto &[stored, working, isUncertain] : differencesBetween(*commit.snapshot, *files.snapshot)) {
        std::string owner = stored ? path::above(stored->file) : "";
        while (!owner.empty() && !repositories.contains(owner))
            owner = path::above(owner);
        if (!stored || !stored->contents || owner != folder)
            continue;
        if (!attributes)
            attributes.emplace(SP_TRY(attributesIn(commit, folder, &repository, call)));
        const std::string name = pathWithin(stored->file, folder).value();
        const Conversion conversion = attributes->conversionOf(name);
        if (conversion.text == Conversion::Never && !conversion.isFiltered)
            continue;

        const std::string committed = SP_TRY(commit.contentsOf(stored));
        const bool hasCopy = working && working->type == FileType::File && working->contents;
        const std::string bytes = hasCopy ? SP_TRY(files.contentsOf(working)) : "";
        if (conversion.isFiltered && !index)
            index.emplace(SP_TRY(repository.record("index", call)));
        const bool isUntouched = hasCopy
                                 && (conversion.isFiltered ? index->vouchesFor(name, *stored->contents, working->size,
                                                                               working->modifiedAt / 1000)
                                                           : conversion.toCommitted(bytes, committed) == committed);
        if (isUntouched || !conversion.isFiltered)
            converted[stored->file] = isUntouched ? bytes : conversion.toWorking(committed);
    }
    return converted;
}

} // namespace

Result<Side> sideOfCommit(const RepositoryFinder &find, const std::string &folder, const GitCommit &commit,
                          const Side *files, const Call &call)
{
    CommitReader reader(files ? files->snapshot.get() : nullptr);
    RepositoriesByFolder repositories;
    SP_TRY(readCommit(find, folder, commit.id, files, reader, repositories, call));
    const auto load = [repositories, top = repositories.at(folder)](const ObjectId &id) {
        const auto hasIt = [&id](const auto &one) { return one.second->objects().has(id); };
        const auto holder = std::ranges::find_if(repositories, hasIt);
        return (holder == repositories.end() ? top : holder->second)->objects().get(id, Snapshot::maxFileSize);
    };
    const Side side{.title = "commit " + shortHexOf(commit.id),
                    .snapshot = reader.finish(false),
                    .load = load,
                    .commit = commit.id,
                    .folder = folder};

    std::map<std::string, std::string> converted;
    for (const auto &[place, repository] : files ? repositories : RepositoriesByFolder())
        converted.merge(SP_TRY(convertedFiles(side, *files, place, repositories, call)));
    return converted.empty() ? side : side.with(converted);
}

Result<Comparison> compareTrees(const std::shared_ptr<ObjectStore> &objects, const std::string &folder,
                                GitTrees::Tree before, GitTrees::Tree after, const RiskRules &rules, const Call &call)
{
    CommitReader older;
    CommitReader newer;
    for (const auto &[name, was, is] : SP_TRY(GitTrees(*objects).differences(before, after, call))) {
        if (was)
            SP_TRY(older.add(path::below(folder, name), *was, *objects));
        if (is)
            SP_TRY(newer.add(path::below(folder, name), *is, *objects));
    }
    const auto load = [objects](const ObjectId &id) { return objects->get(id, Snapshot::maxFileSize); };
    return compareSides({{}, {}, older.finish(true), load}, {{}, {}, newer.finish(true), load}, rules, call);
}

Result<GitAttributes> attributesIn(const Side &side, const std::string &folder, const RepositoryCopy *repository,
                                   const Call &call)
{
    std::map<std::string, std::string> files;
    for (const auto &[file, text] : SP_TRY(side.filesNamed(".gitattributes"))) {
        if (const std::optional<std::string> name = pathWithin(file, folder))
            files[*name] = text;
    }
    if (std::string own = repository ? SP_TRY(repository->record("info/attributes", call)) : ""; !own.empty())
        files[".git/info/attributes"] = std::move(own);
    return GitAttributes::from(files, repository ? SP_TRY(repository->lineEndSettings(call)) : GitSettings());
}

GitRefs refsIn(const Snapshot &snapshot, const std::string &folder)
{
    const std::string start = path::below(folder, ".git/");
    GitRefs refs;
    for (auto item = std::ranges::lower_bound(snapshot.items, start, {}, &TreeItem::file);
         item != snapshot.items.end() && item->file.starts_with(start); ++item) {
        if (item->role == TreeItem::GitRef)
            refs[item->file.substr(start.size())] = item->target;
    }
    return refs;
}

std::optional<std::string> pathWithin(const std::string &file, const std::string &folder)
{
    if (folder.empty())
        return file;
    return file.starts_with(folder + '/') ? std::optional(file.substr(folder.size() + 1)) : std::nullopt;
}

} // namespace sandpiper
