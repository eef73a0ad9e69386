#include "core/files/folder_walk.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/threads/ordered_tasks.h"
#include "core/base/units.h"
#include "core/files/located_files.h"

#include <algorithm>
#include <array>
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>
#include <utility>

namespace sandpiper {
namespace {

constexpr size_t maxNamesPerTask = 128;
/// Each folder stays open until its task has been reported.
constexpr size_t maxFoldersPerTask = 8;

struct FolderEntry
{
    std::string name;
    unsigned char type = DT_UNKNOWN;
};

/// Unlike namesIn(), this keeps the types, so that the way into a folder need not wait for its description.
Result<std::vector<FolderEntry>> readFolder(const Descriptor &folder)
{
    const Descriptor opened(openat(folder.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    std::vector<FolderEntry> entries;
    alignas(dirent64) std::array<char, 32 * kibibyte> buffer;
    while (const ssize_t filled = opened ? getdents64(opened.get(), buffer.data(), buffer.size()) : -1) {
        if (filled < 0)
            return failSystem("Could not read the folder", errno);
        for (ssize_t offset = 0; offset < filled;) {
            const auto *entry = reinterpret_cast<const dirent64 *>(buffer.data() + offset);
            if (const std::string_view name = entry->d_name; name != "." && name != "..")
                entries.push_back({std::string(name), entry->d_type});
            offset += entry->d_reclen;
        }
    }
    std::ranges::sort(entries, {}, &FolderEntry::name);
    return entries;
}

class FolderWalk
{
public:
    struct Folder
    {
        ReachedFile reached;
        std::string path;
        std::optional<Error> problem; ///< Why its contents could not be read.
    };

    FolderWalk(const MountTable &mounts, const TreeVisitor &visitor, const Call &call)
        : m_mounts(mounts)
        , m_visitor(visitor)
        , m_call(call.quietly())
        , m_tasks(OrderedTasks::processors(), 2 * OrderedTasks::processors() + 4, call)
    {}

    Result<void> run(ReachedFile root)
    {
        const auto top = std::make_shared<Folder>(Folder{std::move(root)});
        // A root that cannot be read is a failure, not an empty tree.
        SP_TRY(addEach(top, SP_TRY(entriesOf(*top)), 1));
        SP_TRY(postTask());
        return m_tasks.finish();
    }

private:
    struct Found
    {
        std::shared_ptr<const Folder> parent;
        std::string name;
        std::shared_ptr<const Folder> self; ///< Set for a folder.
        Descriptor located;                 ///< It is open only while the file is examined, if at all.
        bool wasRead = false;
    };

    [[nodiscard]] Result<std::vector<FolderEntry>> entriesOf(const Folder &folder) const
    {
        const std::optional<std::vector<std::string>> chosen = m_visitor.scope.namesIn(folder.path);
        if (!chosen)
            return readFolder(folder.reached.descriptor);
        if (faccessat(folder.reached.descriptor.get(), ".", X_OK, AT_EACCESS) != 0)
            return failSystem("Could not read the folder", errno);
        std::vector<FolderEntry> entries;
        entries.reserve(chosen->size());
        for (const std::string &name : *chosen)
            entries.push_back({name});
        return entries;
    }

    /// Returns null for anything but a folder.
    [[nodiscard]] std::shared_ptr<Folder> openIfFolder(const Folder &parent, const FolderEntry &entry) const
    {
        if (entry.type != DT_DIR && entry.type != DT_UNKNOWN)
            return nullptr;
        ReachedFile reached = m_mounts.open(parent.reached, entry.name);
        if (describeAt(reached.descriptor, "").value_or(FileEntry()).type != FileType::Folder)
            return nullptr;
        return std::make_shared<Folder>(Folder{std::move(reached), path::below(parent.path, entry.name)});
    }

    Result<void> addEach(const std::shared_ptr<const Folder> &parent, std::vector<FolderEntry> entries, size_t depth)
    {
        for (FolderEntry &entry : entries) {
            const std::shared_ptr<Folder> folder = openIfFolder(*parent, entry);
            Result<std::vector<FolderEntry>> inner;
            if (folder && m_visitor.descends(folder->path))
                inner = depth < maxFolderDepth ? entriesOf(*folder) : tooDeep();
            if (!inner)
                folder->problem = inner.error();

            m_found.push_back({parent, std::move(entry.name), folder});
            m_foldersFound += folder ? 1 : 0;
            if (m_found.size() == maxNamesPerTask || m_foldersFound == maxFoldersPerTask)
                SP_TRY(postTask());
            if (folder && inner)
                SP_TRY(addEach(folder, std::move(*inner), depth + 1));
        }
        return {};
    }

    Result<void> postTask()
    {
        m_foldersFound = 0;
        return m_tasks.post([this, all = std::make_shared<std::vector<Found>>(std::exchange(m_found, {}))](
                                const Call &call) -> Result<TreeVisitor::Report> {
            std::vector<TreeVisitor::Report> reports;
            reports.reserve(all->size());
            bool isReading = false;
            for (Found &found : *all) {
                SP_TRY(call.check());
                // While files are being read, one look-up of the name serves for describing and for reading.
                if (isReading && !found.self)
                    found.located = m_mounts.open(found.parent->reached, found.name).descriptor;
                SP_TRY(prepare(found, reports));
                found.located.close();
                isReading = found.self ? isReading : found.wasRead;
            }
            return reportAll(std::move(reports));
        });
    }

    Result<void> prepare(Found &found, std::vector<TreeVisitor::Report> &reports) const
    {
        const std::string file = path::below(found.parent->path, found.name);
        const auto miss = [&](Error why) {
            reports.emplace_back([this, file, why = std::move(why)] { return m_visitor.skip(file, why); });
        };
        std::optional<FileEntry> entry = found.self      ? describeAt(found.self->reached.descriptor, "")
                                         : found.located ? describeAt(found.located, "")
                                                         : describeThrough(m_mounts, found.parent->reached, found.name);
        if (!entry) {
            if (errno != ENOENT)
                miss(failSystem("Could not inspect " + printable(found.name), errno).value());
            return {};
        }
        entry->name = found.name;

        const auto read = [this, &found](std::uint64_t limit, const ByteSink &sink) -> Result<void> {
            found.wasRead = true;
            const Descriptor located =
                found.located ? std::move(found.located) : m_mounts.open(found.parent->reached, found.name).descriptor;
            if (!located)
                return failSystem("Could not read " + printable(found.name), errno);
            return m_reader.send(located, found.name, 0, limit, sink, m_call);
        };
        reports.push_back(SP_TRY(m_visitor.prepare(file, *entry, read)));
        if (found.self && found.self->problem)
            miss(*found.self->problem);
        else if (!found.self && entry->type == FileType::Folder)
            miss({ErrorKind::Failed, "The folder could not be opened, or was replaced while it was read."});
        return {};
    }

    const MountTable &m_mounts;
    const TreeVisitor &m_visitor;
    Call m_call;
    LocatedReader m_reader;
    std::vector<Found> m_found;
    size_t m_foldersFound = 0;
    OrderedTasks m_tasks; ///< It comes last, because its threads use the rest.
};

} // namespace

Result<void> walkOpenFolder(const MountTable &mounts, ReachedFile root, const TreeVisitor &visitor, const Call &call)
{
    return FolderWalk(mounts, visitor, call).run(std::move(root));
}

} // namespace sandpiper
