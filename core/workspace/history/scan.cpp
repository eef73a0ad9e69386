#include "core/workspace/history/scan.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/git/git_folder.h"
#include "core/workspace/history/folder_listings.h"
#include "core/workspace/path_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace sandpiper {
namespace {

// How long two writes can be apart and still get one time: a tick of this kernel, or a second on another machine.
constexpr Milliseconds kernelTick = 20ms;
constexpr Milliseconds coarseTick = 2s;

/// Of the files that are small enough to copy, chooses those that fit in a checkpoint: what could run first, then
/// source code, then the rest. Within each, the largest top folder comes last, since bulk data tends to lie together.
std::set<std::string> chooseFilesToKeep(const std::vector<const TreeItem *> &files, const RiskRules &risks)
{
    const auto topFolderOf = [](const TreeItem *item) { return item->file.substr(0, item->file.find('/')); };
    std::map<std::string, std::uint64_t> folderBytes;
    for (const TreeItem *item : files)
        folderBytes[topFolderOf(item)] += item->size;

    std::vector<std::tuple<bool, bool, std::uint64_t, const TreeItem *>> ranked;
    ranked.reserve(files.size());
    for (const TreeItem *item : files)
        ranked.emplace_back(!risks.riskOf(item->file), !looksLikeSource(item->file), folderBytes[topFolderOf(item)],
                            item);
    std::ranges::sort(ranked);

    std::set<std::string> chosen;
    std::uint64_t bytes = 0;
    for (const auto &[isPlain, isData, bulk, item] : ranked) {
        if (bytes + item->size > Snapshot::maxBytes)
            continue;
        bytes += item->size;
        chosen.insert(item->file);
    }
    return chosen;
}

/// Returns the least that must be walked to describe a path. Git's folder and a folder of packages are described whole.
std::string partAround(const std::string &file)
{
    for (size_t slash = file.find('/'); slash != std::string::npos; slash = file.find('/', slash + 1)) {
        if (const std::string_view folder = std::string_view(file).substr(0, slash);
            holdsDependencies(folder) || isInGitFolder(folder))
            return std::string(folder);
    }
    return file;
}

bool isBelowAny(std::string_view file, const std::set<std::string, std::less<>> &folders)
{
    for (size_t slash = file.find('/'); slash != std::string_view::npos; slash = file.find('/', slash + 1)) {
        if (folders.contains(file.substr(0, slash)))
            return true;
    }
    return false;
}

/// One walk of a workspace.
class WorkspaceScan
{
public:
    /// With `chosen`, only those files are copied. Without, files are copied as they come until there is no room.
    WorkspaceScan(Files &files, const ScanOptions &options, const std::set<std::string> *chosen, const Call &call)
        : m_files(files)
        , m_options(options)
        , m_chosen(chosen)
        , m_call(call)
        , m_listings(files.traits().walkSendsAll)
    {}

    Result<Snapshot> run(const std::string &root)
    {
        m_snapshot.items.reserve(m_options.known.items.size());
        return run([&](const TreeVisitor &visitor) { return m_files.walk(root, visitor, m_call); });
    }

    /// `keptBytes` is the room that files outside the walk already take.
    Result<Snapshot> run(const std::function<Result<void>(const TreeVisitor &)> &walk, std::uint64_t keptBytes = 0)
    {
        m_keptBytes = keptBytes;
        const TreeVisitor visitor{
            .visit = std::bind_front(&WorkspaceScan::visit, this),
            .enters = std::bind_front(&WorkspaceScan::enters, this),
            .missed = [this](const std::string &file, const Error &why) { omit(file, why); },
        };
        m_snapshot.showsLinks = m_files.traits().showsLinks;
        SP_TRY(walk(visitor));
        for (const auto &[file, value] : m_refs)
            m_snapshot.items.push_back({.file = file, .target = value, .role = TreeItem::GitRef});
        m_snapshot.sort();
        SP_TRY(m_listings.store(m_snapshot, m_options.objects));
        return std::move(m_snapshot);
    }

    [[nodiscard]] const std::set<std::string> &crowdedOut() const { return m_crowdedOut; }

private:
    void omit(const std::string &file, std::string reason)
    {
        m_snapshot.omissions.push_back({file, std::move(reason)});
    }

    void omit(const std::string &file, const Error &why)
    {
        omit(file, std::string(trimmed(why.message + " " + why.remedy)));
    }

    bool enters(const std::string &folder)
    {
        if (m_listings.covers(folder))
            return true;
        if (!holdsDependencies(folder) || m_options.risks.riskOf(folder))
            return !holdsGitHistory(folder);
        if (!holdsRunnableCode(folder)) {
            omit(folder, "It holds a cache.");
            return false;
        }
        omit(folder, "It holds installed packages or a cache, of which only names, sizes and times are compared.");
        m_listings.begin(folder);
        return true;
    }

    Result<void> visit(const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &read)
    {
        if (m_snapshot.items.size() + m_refs.size() >= Snapshot::maxItems)
            return fail(ErrorKind::TooLarge,
                        fmt::format("The workspace has more than the {} files and folders that can be compared.",
                                    Snapshot::maxItems));
        m_call.report(++m_seen);
        if (m_listings.covers(file))
            return m_listings.add(file, entry, read);

        const bool isFolder = entry.type == FileType::Folder;
        const bool isRisky = m_options.risks.riskOf(file).has_value();
        // Of .git only the refs, the ignore rules and what can run are kept, and the folders on the way to those files.
        if (isInGitFolder(file) && entry.type != FileType::Link && file != ".git/info/exclude"
            && (isAmongGitRefs(file) || (!isRisky && (!isFolder || holdsGitHistory(file)))))
            return noteHistory(file, entry, read);

        TreeItem item{file, entry.type, entry.permissions, entry.size.value_or(0), entry.target};
        if (entry.type == FileType::Link)
            item.permissions.reset();
        else if (entry.type == FileType::Other)
            omit(file, "It is a pipe, socket or device.");
        else if (!isFolder)
            SP_TRY(takeContents(item, entry, isRisky, read));
        m_snapshot.items.push_back(std::move(item));
        return {};
    }

    /// A ref counts by its value, so that packing it is no change.
    Result<void> noteHistory(const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &read)
    {
        const std::string withSlash = "/" + file;
        if (withSlash.ends_with("/.git/objects"))
            m_refs[file] = "The repository's commits and their files";
        const bool isPacked = withSlash.ends_with("/.git/packed-refs");
        if (entry.type != FileType::File || !(isPacked || isAmongGitRefs(file)))
            return {};
        const Result<std::string> text = readWholeFile(read, isPacked ? maxGitRecordBytes : kibibyte);
        if (!text && !concernsOneFile(text.error()))
            return Failure(text.error());
        if (!text)
            omit(file, text.error());
        else if (!isPacked)
            m_refs[file] = trimmed(*text);
        for (const auto &[name, value] : parsePackedRefs(isPacked ? text.value_or("") : ""))
            m_refs.try_emplace(path::below(path::above(file), name), value);
        return {};
    }

    Result<void> takeContents(TreeItem &item, const FileEntry &entry, bool isRisky, const TreeVisitor::Reader &read)
    {
        item.modifiedAt = entry.modified ? epochMilliseconds(*entry.modified) : 0;
        item.touchedAt = entry.touchedAt.value_or(0);
        item.hadSettled = entry.touchedAt ? fromEpochMilliseconds(item.touchedAt / 1'000'000) < m_began - kernelTick
                                          : entry.modified && *entry.modified < m_began - coarseTick;
        if (!m_options.copiesContents)
            return {};
        if (item.size > Snapshot::maxFileSize) {
            omit(item.file, "It is larger than " + formatSize(Snapshot::maxFileSize) + ".");
            return {};
        }
        if (m_keptBytes + item.size > Snapshot::maxBytes || (m_chosen && !m_chosen->contains(item.file))) {
            m_crowdedOut.insert(item.file);
            omit(item.file, "A checkpoint holds " + formatSize(Snapshot::maxBytes) + ", and source code comes first.");
            return {};
        }

        const TreeItem *known = knownAs(item.file);
        if (known && known->contents && known->role == TreeItem::Itself && m_options.depth == Depth::Quick && !isRisky
            && known->hadSettled && known->size == item.size && known->modifiedAt == item.modifiedAt
            && known->touchedAt == item.touchedAt) {
            item.contents = known->contents;
            m_keptBytes += item.size;
            return {};
        }

        const Result<std::string> bytes = readWholeFile(read, Snapshot::maxFileSize);
        if (!bytes && !concernsOneFile(bytes.error()))
            return Failure(bytes.error());
        if (!bytes) {
            omit(item.file, bytes.error());
            return {};
        }
        item.size = bytes->size();
        item.contents = SP_TRY(m_options.objects.put(*bytes));
        m_keptBytes += item.size;
        return {};
    }

    /// Walks are nearly in the snapshot's own order, so the item after the last one found is usually it.
    const TreeItem *knownAs(const std::string &file)
    {
        const Snapshot &known = m_options.known;
        const bool isNext = m_next < known.items.size() && known.items[m_next].file == file;
        const TreeItem *found = isNext ? &known.items[m_next] : known.find(file);
        if (found)
            m_next = found - known.items.data() + 1;
        return found;
    }

    Files &m_files;
    const ScanOptions &m_options;
    const std::set<std::string> *m_chosen;
    const Call &m_call;
    Timestamp m_began = now();
    Snapshot m_snapshot;
    FolderListings m_listings;
    std::map<std::string, std::string> m_refs;
    std::set<std::string> m_crowdedOut;
    size_t m_next = 0;
    size_t m_seen = 0;
    std::uint64_t m_keptBytes = 0;
};

} // namespace

Result<Snapshot> scanWorkspace(Files &files, const std::string &root, const ScanOptions &options, const Call &call)
{
    WorkspaceScan scan(files, options, nullptr, call);
    Snapshot snapshot = SP_TRY(scan.run(root));
    if (scan.crowdedOut().empty())
        return snapshot;

    // Only now is it known what there is to choose from, and a container sends each file only as the walk passes it.
    std::vector<const TreeItem *> candidates;
    for (const TreeItem &item : snapshot.items) {
        if (item.role == TreeItem::Itself && (item.contents || scan.crowdedOut().contains(item.file)))
            candidates.push_back(&item);
    }
    const std::set<std::string> chosen = chooseFilesToKeep(candidates, options.risks);
    // What the first walk has just read needs no second reading.
    const ScanOptions again{options.objects, options.risks, snapshot, Depth::Quick};
    return WorkspaceScan(files, again, &chosen, call).run(root);
}

Result<Snapshot> rescanWorkspace(Files &files, const std::string &root, const ScanOptions &options,
                                 const std::set<std::string> &changed, const PartWalker &walkPart, const Call &call)
{
    std::set<std::string, std::less<>> parts;
    std::ranges::transform(changed, std::inserter(parts, parts.end()), partAround);
    for (auto part = parts.begin(); part != parts.end();)
        part = isBelowAny(*part, parts) ? parts.erase(part) : std::next(part);

    const Snapshot &known = options.known;
    std::vector<bool> isOutdated(known.items.size());
    for (const std::string &part : parts) {
        const auto placeOf = [&known](const std::string &file) {
            return std::ranges::lower_bound(known.items, file, {}, &TreeItem::file) - known.items.begin();
        };
        // "0" is the character after the slash.
        std::fill(isOutdated.begin() + placeOf(part + '/'), isOutdated.begin() + placeOf(part + '0'), true);
        if (known.find(part))
            isOutdated[placeOf(part)] = true;
    }
    Snapshot snapshot{.showsLinks = known.showsLinks};
    snapshot.items.reserve(known.items.size() + parts.size());
    std::uint64_t keptBytes = 0;
    for (size_t place = 0; place < known.items.size(); ++place) {
        if (!isOutdated[place]) {
            const TreeItem &item = snapshot.items.emplace_back(known.items[place]);
            keptBytes += item.isKept() && item.contents ? item.size : 0;
        }
    }
    std::ranges::copy_if(known.omissions, std::back_inserter(snapshot.omissions), [&parts](const Omission &one) {
        return !parts.contains(one.file) && !isBelowAny(one.file, parts);
    });

    const auto walk = [&](const TreeVisitor &visitor) -> Result<void> {
        for (const std::string &part : parts)
            SP_TRY(walkPart(part, visitor));
        return {};
    };
    WorkspaceScan scan(files, options, nullptr, call);
    const Snapshot fresh = SP_TRY(scan.run(walk, keptBytes));
    // Which files fit can be decided only from all of them.
    if (!scan.crowdedOut().empty() || !known.hasRoles
        || snapshot.items.size() + fresh.items.size() > Snapshot::maxItems)
        return scanWorkspace(files, root, options, call);

    snapshot.merge(fresh.items);
    snapshot.omissions.insert(snapshot.omissions.end(), fresh.omissions.begin(), fresh.omissions.end());
    std::ranges::sort(snapshot.omissions, {}, &Omission::file);
    return snapshot;
}

} // namespace sandpiper
