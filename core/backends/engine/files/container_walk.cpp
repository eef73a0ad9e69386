#include "core/backends/engine/files/container_walk.h"

#include "core/backends/engine/containers/container.h"
#include "core/base/path.h"

#include <algorithm>
#include <set>
#include <utility>

namespace sandpiper::engine {
namespace {

/// For more names than this, one archive of their folder is usually quicker than a request for each.
constexpr size_t maxNamesAskedSingly = 16;

class ContainerWalk
{
public:
    ContainerWalk(ArchiveFiles &archive, Files *memory, Container container, bool needsOwners, const Call &call)
        : m_archive(archive)
        , m_memory(memory)
        , m_container(std::move(container))
        , m_needsOwners(needsOwners)
        , m_call(call.quietly())
    {}

    Result<void> walk(const std::string &root, const TreeVisitor &visitor)
    {
        if (m_memory && m_container.isInMemory(root))
            return m_memory->walk(root, visitor, m_call);

        std::optional<RootedFiles> here =
            m_needsOwners ? std::nullopt : m_archive.folderHere(m_container, root, m_call);
        if (here && here->canList(root))
            return walkHere(*here, root, visitor);
        if (const std::optional<std::vector<FileEntry>> chosen = glanceAtChosen(root, visitor))
            return visitChosen(root, *chosen, visitor);
        return walkArchive(root, visitor);
    }

private:
    /// A file must have the same time however it was read, and Podman's archives round it to the nearest second.
    [[nodiscard]] FileEntry asInArchive(FileEntry entry) const
    {
        if (std::exchange(entry.modifiedFraction, 0) >= 500 && entry.modified && m_roundsTimes)
            *entry.modified += 1s;
        return entry;
    }

    [[nodiscard]] std::set<std::string> mountsBelow(const std::string &folder) const
    {
        std::set<std::string> mounted;
        for (const Mount &mount : m_container.mounts()) {
            if (mount.target != folder && path::isWithin(mount.target, folder))
                mounted.insert(path::relative(mount.target, folder));
        }
        return mounted;
    }

    /// Visits a path that the walk around it could not, and all that is below it.
    Result<void> visitApart(const std::string &root, const std::string &inner, const TreeVisitor &visitor,
                            std::optional<FileEntry> known = std::nullopt)
    {
        const std::string file = path::join(root, inner);
        Files &files = m_memory && m_container.isInMemory(file) ? *m_memory : m_archive;
        const Result<FileEntry> entry = known ? *known : files.stat(file, m_call);
        if (!entry)
            return visitor.skip(inner, entry.error());
        const auto read = [&](std::uint64_t limit, const ByteSink &sink) {
            return files.read(file, limit, sink, m_call);
        };
        SP_TRY(visitor.take(inner, *entry, read));
        return entry->type == FileType::Folder && visitor.descends(inner) ? walk(file, visitor.below(inner))
                                                                          : Result<void>();
    }

    Result<void> walkHere(RootedFiles &here, const std::string &root, const TreeVisitor &visitor)
    {
        const std::set<std::string> mounted = mountsBelow(root);
        std::vector<std::string> metMounts;
        std::vector<std::string> shutFolders;
        TreeVisitor direct = visitor;
        direct.enters = [&](const std::string &folder) { return !mounted.contains(folder) && visitor.enters(folder); };
        direct.missed = [&](const std::string &file, const Error &why) {
            why.kind == ErrorKind::Denied ? shutFolders.push_back(file) : visitor.missed(file, why);
        };
        direct.examine = [&](const std::string &file, const FileEntry &entry,
                             const TreeVisitor::Reader &read) -> Result<TreeVisitor::Report> {
            if (mounted.contains(file))
                return [&metMounts, file] {
                    metMounts.push_back(file);
                    return Result<void>();
                };
            // The container may run as another user, whose files only its engine can read.
            return visitor.prepare(
                file, asInArchive(entry), [this, &root, file, read](std::uint64_t limit, const ByteSink &sink) {
                    const Result<void> sent = read(limit, sink);
                    const bool isShut =
                        failedWith(sent, ErrorKind::Denied) && failedWith(read(0, sink), ErrorKind::Denied);
                    return isShut ? m_archive.read(path::join(root, file), limit, sink, m_call) : sent;
                });
        };
        SP_TRY(here.walk(root, direct, m_call));
        for (const std::string &folder : shutFolders)
            SP_TRY(walk(path::join(root, folder), visitor.below(folder)));
        for (const std::string &mount : metMounts)
            SP_TRY(visitApart(root, mount, visitor));
        return {};
    }

    /// Describes the few names that are in scope. Returns nullopt unless all that exist are plain files and folders.
    [[nodiscard]] std::optional<std::vector<FileEntry>> glanceAtChosen(const std::string &root,
                                                                       const TreeVisitor &visitor) const
    {
        const std::optional<std::vector<std::string>> names = visitor.scope.namesIn("");
        if (!names || names->size() > maxNamesAskedSingly)
            return std::nullopt;
        std::vector<FileEntry> entries;
        for (const std::string &name : *names) {
            const std::string file = path::join(root, name);
            if (m_container.isInMemory(file))
                return std::nullopt;
            Result<FileEntry> entry = m_archive.glanceAt(file, m_call);
            if (failedWith(entry, ErrorKind::NotFound))
                continue;
            if (!entry || !(entry->type == FileType::Folder || (entry->type == FileType::File && !m_needsOwners)))
                return std::nullopt;
            entries.push_back(asInArchive(std::move(*entry)));
        }
        // A container that has gone gives the same answer as a name that is free.
        if (entries.size() < names->size()
            && m_archive.glanceAt(root, m_call).value_or(FileEntry()).type != FileType::Folder)
            return std::nullopt;
        return entries;
    }

    Result<void> visitChosen(const std::string &root, const std::vector<FileEntry> &entries, const TreeVisitor &visitor)
    {
        for (const FileEntry &entry : entries)
            SP_TRY(visitApart(root, entry.name, visitor, entry));
        return {};
    }

    Result<void> walkArchive(const std::string &root, const TreeVisitor &visitor)
    {
        // Docker keeps a container locked while it sends an archive, so these are asked for afterwards.
        for (const std::string &inner : SP_TRY(visitMembers(root, visitor)))
            SP_TRY(visitApart(root, inner, visitor));
        return {};
    }

    /// Visits what the folder's archive holds in full, and returns the paths of the rest: mounts and hard links.
    Result<std::vector<std::string>> visitMembers(const std::string &root, const TreeVisitor &visitor)
    {
        const ArchiveFiles::Download archive = SP_TRY(m_archive.download(root, m_call));
        if (archive.first.type != FileType::Folder)
            return notAFolder(root);

        // Docker's archive goes on into a mount, and Podman's shows what lies under it.
        const std::set<std::string> mounted = mountsBelow(archive.location);
        const std::string prefix = archive.first.name.empty() ? "" : archive.first.name + "/";
        const auto readMember = [&](std::uint64_t limit, const ByteSink &sink) {
            return pump(archive.reader->contents(), sink, m_call, limit);
        };
        std::set<std::string> entered = {""};
        std::vector<std::string> rest;
        while (std::optional<TarMember> member = SP_TRY(archive.reader->next())) {
            FileEntry &entry = member->entry;
            const std::string file = entry.name.starts_with(prefix) ? entry.name.substr(prefix.size()) : "";
            if (file.empty() || !entered.contains(path::above(file)) || mounted.contains(file)
                || !visitor.reaches(file))
                continue;
            if (!member->sameFileAs.empty()) {
                rest.push_back(file);
                continue;
            }
            entry.name = path::name(file);
            SP_TRY(visitor.take(file, entry, readMember));
            if (entry.type == FileType::Folder && visitor.descends(file))
                entered.insert(file);
        }
        std::ranges::copy_if(mounted, std::back_inserter(rest), [&](const std::string &mount) {
            return entered.contains(path::above(mount)) && visitor.reaches(mount);
        });
        return rest;
    }

    ArchiveFiles &m_archive;
    Files *m_memory;
    Container m_container;
    bool m_needsOwners;
    Call m_call;
    bool m_roundsTimes = m_archive.isPodman(m_call);
};

} // namespace

Result<void> walkContainer(ArchiveFiles &archive, Files *memory, const std::string &root, const TreeVisitor &visitor,
                           const Call &call)
{
    return ContainerWalk(archive, memory, SP_TRY(archive.inspect(call.quietly())), false, call).walk(root, visitor);
}

Result<void> walkThroughEngine(ArchiveFiles &archive, const std::string &root, const TreeVisitor &visitor,
                               const Call &call)
{
    return ContainerWalk(archive, nullptr, SP_TRY(archive.inspect(call.quietly())), true, call).walk(root, visitor);
}

} // namespace sandpiper::engine
