#include "core/workspace/history/scan.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/git/git_folder.h"
#include "core/workspace/history/folder_listings.h"
#include "core/workspace/path_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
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

bool holdsRefs(const std::string &file)
{
    return isAmongGitRefs(file) || ("/" + file).ends_with("/.git/packed-refs");
}

std::string reasonOf(const Error &why)
{
    return std::string(trimmed(why.message + " " + why.remedy));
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
            .enters = std::bind_front(&WorkspaceScan::enters, this),
            .missed = [this](const std::string &file, const Error &why) { omit(file, why); },
            .reads = std::bind_front(&WorkspaceScan::reads, this),
            .examine = std::bind_front(&WorkspaceScan::examine, this),
            .scope = m_options.scope,
            .avoids = {".git/objects", ".git/lfs", ".mypy_cache", ".pytest_cache", ".ruff_cache"},
        };
        m_snapshot.showsLinks = m_files.traits().showsLinks;
        SP_TRY(walk(visitor));
        for (const auto &[file, value] : m_refs)
            m_snapshot.items.push_back({.file = file, .target = value, .role = TreeItem::GitRef});
        m_snapshot.sort();
        SP_TRY(m_listings.store(m_snapshot, m_options.contents));
        return std::move(m_snapshot);
    }

    [[nodiscard]] const std::set<std::string> &crowdedOut() const { return m_crowdedOut; }

private:
    struct Scanned
    {
        TreeItem item;
        std::string omission;
        bool isCrowdedOut = false;
    };

    void omit(const std::string &file, std::string reason)
    {
        m_snapshot.omissions.push_back({file, std::move(reason)});
    }

    void omit(const std::string &file, const Error &why) { omit(file, reasonOf(why)); }

    // Down to add(), these run on any thread.

    /// Returns whether nothing in a folder is copied, because a package manager or a cache fills it.
    [[nodiscard]] bool isBulk(std::string_view folder) const
    {
        return holdsDependencies(folder) && !m_options.risks.riskOf(folder);
    }

    /// Returns the folder above a path of which only a listing is kept, or an empty string.
    [[nodiscard]] std::string_view listedFolderAround(std::string_view file) const
    {
        for (size_t slash = file.find('/'); slash != std::string_view::npos; slash = file.find('/', slash + 1)) {
            if (isBulk(file.substr(0, slash)))
                return file.substr(0, slash);
        }
        return {};
    }

    /// Of .git only the refs, the ignore rules and what can run are kept, and the folders on the way to those files.
    [[nodiscard]] bool isHistory(const std::string &file, FileType type) const
    {
        return isInGitFolder(file) && type != FileType::Link && file != ".git/info/exclude"
               && (isAmongGitRefs(file)
                   || (!m_options.risks.riskOf(file) && (type != FileType::Folder || holdsGitHistory(file))));
    }

    [[nodiscard]] bool enters(const std::string &folder) const
    {
        return !listedFolderAround(folder).empty()
               || (isBulk(folder) ? holdsRunnableCode(folder) : !holdsGitHistory(folder));
    }

    [[nodiscard]] bool reads(const std::string &file, const FileEntry &entry) const
    {
        if (!listedFolderAround(file).empty())
            return m_listings.reads(entry);
        if (isHistory(file, entry.type))
            return holdsRefs(file);
        const TreeItem item = itemOf(file, entry);
        return m_options.copiesContents && item.size <= Snapshot::maxFileSize && hasRoomFor(item) && !unchangedAs(item);
    }

    Result<TreeVisitor::Report> examine(const std::string &file, const FileEntry &entry,
                                        const TreeVisitor::Reader &read)
    {
        if (const std::string_view folder = listedFolderAround(file); !folder.empty()) {
            std::string line =
                SP_TRY(m_listings.lineFor(std::string_view(file).substr(folder.size() + 1), entry, read));
            return [this, folder = std::string(folder), line = std::move(line)] {
                m_call.report(++m_seen);
                return m_listings.add(folder, line);
            };
        }
        if (isHistory(file, entry.type)) {
            const size_t limit = isAmongGitRefs(file) ? kibibyte : maxGitRecordBytes;
            std::optional<Result<std::string>> text;
            if (entry.type == FileType::File && holdsRefs(file))
                text = readWholeFile(read, limit);
            return [this, file, text = std::move(text)] { return addHistory(file, text); };
        }

        Scanned scanned{itemOf(file, entry)};
        if (entry.type == FileType::Other)
            scanned.omission = "It is a pipe, socket or device.";
        else if (entry.type == FileType::File && m_options.copiesContents)
            SP_TRY(takeContents(scanned, read));
        return [this, scanned = std::move(scanned)]() mutable { return add(std::move(scanned)); };
    }

    [[nodiscard]] TreeItem itemOf(const std::string &file, const FileEntry &entry) const
    {
        TreeItem item{file, entry.type, entry.permissions, entry.size.value_or(0), entry.target};
        if (entry.type == FileType::Link)
            item.permissions.reset();
        if (entry.type != FileType::File)
            return item;
        item.modifiedAt = entry.modified ? epochMilliseconds(*entry.modified) : 0;
        item.touchedAt = entry.touchedAt.value_or(0);
        item.hadSettled = entry.touchedAt ? fromEpochMilliseconds(item.touchedAt / 1'000'000) < m_began - kernelTick
                                          : entry.modified && *entry.modified < m_began - coarseTick;
        return item;
    }

    [[nodiscard]] bool hasRoomFor(const TreeItem &item) const
    {
        return m_keptBytes + item.size <= Snapshot::maxBytes && (!m_chosen || m_chosen->contains(item.file));
    }

    /// Returns the known item whose copy can stand for this file, if there is one.
    [[nodiscard]] const TreeItem *unchangedAs(const TreeItem &item) const
    {
        const TreeItem *known = m_options.depth == Depth::Quick ? knownAs(item.file) : nullptr;
        const bool isSame = known && known->contents && known->role == TreeItem::Itself && known->hadSettled
                            && known->size == item.size && known->modifiedAt == item.modifiedAt
                            && known->touchedAt == item.touchedAt;
        return isSame && !m_options.risks.riskOf(item.file) ? known : nullptr;
    }

    /// Walks are nearly in the snapshot's own order, so the item after this thread's last one is usually it.
    [[nodiscard]] const TreeItem *knownAs(const std::string &file) const
    {
        thread_local size_t next = 0;
        const Snapshot &known = m_options.known;
        const bool isNext = next < known.items.size() && known.items[next].file == file;
        const TreeItem *found = isNext ? &known.items[next] : known.find(file);
        if (found)
            next = found - known.items.data() + 1;
        return found;
    }

    Result<void> takeContents(Scanned &scanned, const TreeVisitor::Reader &read)
    {
        TreeItem &item = scanned.item;
        if (item.size > Snapshot::maxFileSize) {
            scanned.omission = "It is larger than " + formatSize(Snapshot::maxFileSize) + ".";
        } else if (!hasRoomFor(item)) {
            scanned.isCrowdedOut = true;
            scanned.omission =
                "A checkpoint holds " + formatSize(Snapshot::maxBytes) + ", and source code comes first.";
        } else if (const TreeItem *known = unchangedAs(item)) {
            item.contents = known->contents;
        } else if (const Result<std::string> bytes = readWholeFile(read, Snapshot::maxFileSize)) {
            item.size = bytes->size();
            item.contents = SP_TRY(m_options.contents.put(*bytes));
        } else if (concernsOneFile(bytes.error())) {
            scanned.omission = reasonOf(bytes.error());
        } else {
            return Failure(bytes.error());
        }
        m_keptBytes += item.contents ? item.size : 0;
        return {};
    }

    Result<void> add(Scanned scanned)
    {
        SP_TRY(count());
        const std::string &file = scanned.item.file;
        if (!scanned.omission.empty())
            omit(file, std::move(scanned.omission));
        if (scanned.isCrowdedOut)
            m_crowdedOut.insert(file);
        if (scanned.item.type == FileType::Folder && isBulk(file)) {
            omit(file,
                 holdsRunnableCode(file)
                     ? "It holds installed packages or a cache, of which only names, sizes and times are compared."
                     : "It holds a cache.");
            if (holdsRunnableCode(file))
                m_listings.begin(file);
        }
        m_snapshot.items.push_back(std::move(scanned.item));
        return {};
    }

    /// A ref counts by its value, so that packing it is no change.
    Result<void> addHistory(const std::string &file, const std::optional<Result<std::string>> &text)
    {
        SP_TRY(count());
        if (("/" + file).ends_with("/.git/objects"))
            m_refs[file] = "The repository's commits and their files";
        if (!text)
            return {};
        if (!*text && !concernsOneFile(text->error()))
            return Failure(text->error());
        if (!*text)
            omit(file, text->error());
        else if (isAmongGitRefs(file))
            m_refs[file] = trimmed(**text);
        else
            for (const auto &[name, value] : parsePackedRefs(**text))
                m_refs.try_emplace(path::below(path::above(file), name), value);
        return {};
    }

    Result<void> count()
    {
        if (m_snapshot.items.size() + m_refs.size() >= Snapshot::maxItems)
            return fail(ErrorKind::TooLarge,
                        fmt::format("The workspace has more than the {} files and folders that can be compared.",
                                    Snapshot::maxItems));
        m_call.report(++m_seen);
        return {};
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
    size_t m_seen = 0;
    std::atomic<std::uint64_t> m_keptBytes = 0;
};

} // namespace

TreeScope scopeAround(const std::set<std::string> &chosen)
{
    // Each path of a walk is tried against each of these.
    constexpr size_t maxPaths = 64;
    TreeScope scope;
    if (chosen.size() <= maxPaths && !chosen.contains(""))
        std::ranges::transform(chosen, std::back_inserter(scope.paths), partAround);
    return scope;
}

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
    const ScanOptions again{options.contents, options.risks, snapshot, Depth::Quick, true, options.scope};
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
