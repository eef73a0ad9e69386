#include "core/backends/engine/files/archive_batch.h"

#include "core/backends/engine/containers/container.h"
#include "core/backends/engine/files/container_walk.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <algorithm>

namespace sandpiper::engine {
namespace {

/// The engine writes in place and cannot rename. So each file is sent under one hidden name, and then gets its own by a
/// hard link.
class ArchiveBatch
{
public:
    ArchiveBatch(ArchiveFiles &archive, BatchRun &run, Replacing replacing)
        : m_archive(archive)
        , m_run(run)
        , m_items(run.left.items)
        , m_replacing(replacing)
        , m_isItemDone(m_items.size())
    {}

    Result<void> run()
    {
        const Container container = SP_TRY(m_archive.inspect(m_run.call));
        const Mount mount = container.mountOf(m_run.root);
        if (m_items.empty() || !m_run.left.removals.empty() || mount.kind == "tmpfs" || !mount.writable
            || !m_archive.isNameable(m_run.root, m_run.call)
            || SP_TRY(m_archive.download(m_run.root, m_run.call)).location != m_run.root)
            return {};
        m_user = SP_TRY(m_archive.containersUser(m_run.call));
        SP_TRY(lookAtPaths());
        for (const Mount &inner : container.mounts()) {
            if (inner.target != m_run.root && path::isWithin(inner.target, m_run.root))
                m_occupants[path::relative(inner.target, m_run.root)] = {};
        }

        Result<void> sent;
        for (size_t next = 0; sent && next < m_items.size();)
            sent = sendPart(next);
        if (m_hasDraft)
            m_archive.discard(path::join(m_run.root, m_draft), {.type = FileType::File, .owner = m_user});
        eraseFlagged(m_items, m_isItemDone);
        return sent;
    }

private:
    struct Occupant
    {
        FileType type = FileType::Other;
        std::optional<unsigned> permissions;
        std::optional<FileOwner> owner;
    };

    Result<void> lookAtPaths()
    {
        std::set<std::string> wanted;
        TreeScope scope;
        for (const FileBatch::Item &item : m_items) {
            for (std::string file = item.file; !file.empty() && wanted.insert(file).second; file = path::above(file)) {
                if (!contains(file, "/"))
                    scope.paths.push_back(file);
            }
        }
        const auto note = [&](const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &) {
            if (wanted.contains(file))
                m_occupants[file] = {entry.type, entry.permissions, entry.owner};
            return Result<void>();
        };
        constexpr size_t maxScoped = 64;
        return walkThroughEngine(m_archive, m_run.root,
                                 {.visit = note,
                                  .enters = [&wanted](const std::string &folder) { return wanted.contains(folder); },
                                  .missed = [this](const std::string &file, const Error &) { m_occupants[file] = {}; },
                                  .scope = scope.paths.size() <= maxScoped ? scope : TreeScope()},
                                 m_run.call);
    }

    [[nodiscard]] bool isReachable(const std::string &file) const
    {
        const std::string folder = path::above(file);
        const auto found = m_occupants.find(folder);
        return folder.empty()
               || (found != m_occupants.end() && found->second.type == FileType::Folder && isReachable(folder));
    }

    Result<void> sendPart(size_t &next)
    {
        std::string bytes;
        TarWriter writer(collectInto(bytes, SIZE_MAX), TarWriter::Compression::None);
        std::vector<size_t> packed;
        m_contentSize = 0;
        for (; next < m_items.size() && bytes.size() < 16 * mebibyte; ++next) {
            if (isReachable(m_items[next].file) && SP_TRY(pack(next, writer)))
                packed.push_back(next);
        }
        if (packed.empty())
            return {};
        SP_TRY(writer.finish());
        const Call sending = m_run.sending(m_contentSize, bytes.size());
        Result<void> sent = m_archive.unpack(m_run.root, Content::of(std::move(bytes)).source(), sending);
        for (const size_t place : packed)
            m_isItemDone[place] = sent.has_value();
        if (sent || !concernsOneFile(sent.error()))
            return sent;

        // Some file systems have no hard links. Any of these files may be there by now, which is no clash.
        for (const size_t place : packed)
            m_run.noteFree(m_items[place].file);
        next = m_items.size();
        return {};
    }

    /// Returns whether the item has been added to the archive.
    Result<bool> pack(size_t place, TarWriter &writer)
    {
        const FileBatch::Item &item = m_items[place];
        const auto found = m_occupants.find(item.file);
        const Occupant *old = found == m_occupants.end() ? nullptr : &found->second;
        FileEntry entry{
            .name = item.file, .type = item.type, .permissions = 0755, .owner = m_user, .target = item.target};
        if (old && item.type == FileType::Folder) {
            m_isItemDone[place] = old->type == FileType::Folder;
            return false;
        }
        if (old && (item.type == FileType::Link || !m_run.left.replacesFiles)) {
            m_isItemDone[place] = true;
            return m_run.fail(item.file, alreadyExists(path::join(m_run.root, item.file)).value()).map([] {
                return false;
            });
        }
        if (item.type != FileType::File) {
            m_occupants[item.file] = {item.type};
            return writer.add(entry).map([] { return true; });
        }

        if (old && (old->type != FileType::File || m_replacing == Replacing::Left))
            return false;
        const std::optional<BatchRun::LoadedFile> file = SP_TRY(m_run.load(item));
        if (!file)
            return false;
        entry.permissions = item.permissions     ? item.permissions
                            : old                ? old->permissions
                            : file->isExecutable ? 0755
                                                 : 0644;
        entry.owner = old ? old->owner : m_user;
        FileEntry draft = entry;
        draft.name = m_draft;
        m_hasDraft = true;
        m_contentSize += file->bytes.size();
        SP_TRY(writer.add(draft, file->bytes));
        return writer.begin(entry, m_draft).map([] { return true; });
    }

    ArchiveFiles &m_archive;
    BatchRun &m_run;
    std::vector<FileBatch::Item> &m_items;
    Replacing m_replacing;
    std::vector<bool> m_isItemDone;
    FileOwner m_user;
    std::map<std::string, Occupant> m_occupants;
    std::string m_draft = ".sandpiper-" + randomHex(12);
    bool m_hasDraft = false;
    std::uint64_t m_contentSize = 0;
};

} // namespace

Result<void> applyByArchive(ArchiveFiles &archive, BatchRun &run, Replacing replacing)
{
    run.hasRoot = true;
    return ArchiveBatch(archive, run, replacing).run();
}

} // namespace sandpiper::engine
