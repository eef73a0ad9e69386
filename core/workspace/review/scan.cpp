#include "core/workspace/review/scan.h"

#include "core/base/text.h"
#include "core/workspace/path_rules.h"

#include <fmt/format.h>

namespace sandpiper {
namespace {

// How long two writes can be apart and still get one time: a tick of this kernel, or a second on another machine.
constexpr Milliseconds kernelTick = 20ms;
constexpr Milliseconds coarseTick = 2s;

class WorkspaceScan
{
public:
    WorkspaceScan(ObjectStore &objects, const Snapshot &known, Depth depth, const Call &call)
        : m_objects(objects)
        , m_known(known)
        , m_depth(depth)
        , m_call(call)
    {
        m_snapshot.items.reserve(known.items.size());
    }

    Result<Snapshot> run(Files &files, const std::string &root)
    {
        const TreeVisitor visitor{
            .visit = std::bind_front(&WorkspaceScan::visit, this),
            .enters = std::bind_front(&WorkspaceScan::enters, this),
            .missed = [this](const std::string &file, const Error &why) { omit(file, why.message); },
        };
        m_snapshot.showsLinks = files.traits().showsLinks;
        SP_TRY(files.walk(root, visitor, m_call));
        m_snapshot.sort();
        return std::move(m_snapshot);
    }

private:
    void omit(const std::string &file, std::string reason)
    {
        m_snapshot.omissions.push_back({file, std::move(reason)});
    }

    bool enters(const std::string &folder)
    {
        if (!holdsDependencies(folder))
            return !holdsGitHistory(folder);
        omit(folder, "It holds installed packages or a cache.");
        return false;
    }

    Result<void> visit(const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &read)
    {
        const bool isFolder = entry.type == FileType::Folder;
        const bool isRisky = riskOfPath(file).has_value();
        // Of .git only what can run is kept, and the folders on the way to it.
        if (!isRisky && isInGitFolder(file) && (isFolder ? holdsGitHistory(file) : entry.type != FileType::Link))
            return {};
        if (m_snapshot.items.size() == Snapshot::mostItems)
            return fail(ErrorKind::TooLarge,
                        fmt::format("The workspace has more than the {} files and folders that can be compared.",
                                    Snapshot::mostItems));

        TreeItem item{file, entry.type, entry.permissions, entry.size.value_or(0), entry.target};
        if (entry.type == FileType::Link)
            item.permissions.reset();
        else if (entry.type == FileType::Other)
            omit(file, "It is a pipe, socket or device.");
        else if (!isFolder)
            SP_TRY(takeContents(item, entry, isRisky, read));
        m_snapshot.items.push_back(std::move(item));
        m_call.report(m_snapshot.items.size());
        return {};
    }

    Result<void> takeContents(TreeItem &item, const FileEntry &entry, bool isRisky, const TreeVisitor::Reader &read)
    {
        item.modifiedAt = entry.modified ? epochMilliseconds(*entry.modified) : 0;
        item.touchedAt = entry.touchedAt.value_or(0);
        item.hadSettled = entry.touchedAt ? fromEpochMilliseconds(item.touchedAt / 1'000'000) < m_began - kernelTick
                                          : entry.modified && *entry.modified < m_began - coarseTick;

        // Risky files have an allowance of their own, so that bulk cannot crowd them out.
        std::uint64_t &kept = isRisky ? m_riskyBytes : m_otherBytes;
        if (item.size > Snapshot::largestFile) {
            omit(item.file, "It is larger than " + formatSize(Snapshot::largestFile) + ".");
            return {};
        }
        if (kept + item.size > Snapshot::mostBytes) {
            omit(item.file, "The workspace holds more than " + formatSize(Snapshot::mostBytes) + ".");
            return {};
        }

        const TreeItem *known = knownAs(item.file);
        if (known && known->contents && m_depth == Depth::Quick && !isRisky && known->hadSettled
            && known->size == item.size && known->modifiedAt == item.modifiedAt && known->touchedAt == item.touchedAt) {
            item.contents = known->contents;
            kept += item.size;
            return {};
        }

        const Result<std::string> bytes = readWholeFile(read, Snapshot::largestFile);
        if (!bytes && !concernsOneFile(bytes.error()))
            return Failure(bytes.error());
        if (!bytes) {
            omit(item.file, bytes.error().message);
            return {};
        }
        item.size = bytes->size();
        item.contents = SP_TRY(m_objects.put(*bytes));
        kept += item.size;
        return {};
    }

    /// Walks are nearly in the snapshot's own order, so the item after the last one found is usually it.
    const TreeItem *knownAs(const std::string &file)
    {
        const bool isNext = m_next < m_known.items.size() && m_known.items[m_next].file == file;
        const TreeItem *found = isNext ? &m_known.items[m_next] : m_known.find(file);
        if (found)
            m_next = found - m_known.items.data() + 1;
        return found;
    }

    ObjectStore &m_objects;
    const Snapshot &m_known;
    Depth m_depth;
    const Call &m_call;
    Timestamp m_began = now();
    Snapshot m_snapshot;
    size_t m_next = 0;
    std::uint64_t m_riskyBytes = 0;
    std::uint64_t m_otherBytes = 0;
};

} // namespace

Result<Snapshot> scanWorkspace(Files &files, const std::string &root, ObjectStore &objects, const Snapshot &known,
                               Depth depth, const Call &call)
{
    return WorkspaceScan(objects, known, depth, call).run(files, root);
}

} // namespace sandpiper
