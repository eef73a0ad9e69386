#include "core/files/rooted_files.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/files/folder_walk.h"
#include "core/files/located_files.h"

#include <algorithm>
#include <deque>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper {
namespace {

/// Opens the root, refusing if any part of the way to it has become a link.
Result<Descriptor> openRoot(const std::string &root)
{
    Descriptor folder = SP_TRY(openFolder("/"));
    for (const std::string &name : split(root, '/')) {
        folder = Descriptor(openat(folder.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        if (!folder)
            return failSystem("Could not open the workspace " + printable(root), errno);
    }
    return folder;
}

Failure isGuardedForGit(const std::string &file)
{
    return fail(ErrorKind::Denied, printable(file)
                                       + " cannot be changed through the sandbox, because git on your "
                                         "computer depends on it.");
}

/// Whoever works in a folder must be able to change what root puts there. An empty name stands for `place` itself.
bool giveToFoldersOwner(int place, const std::string &name, const std::optional<FileEntry> &folder)
{
    return geteuid() != 0 || !folder
           || fchownat(place, name.c_str(), folder->owner->user, folder->owner->group,
                       AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)
                  == 0
           || errno == EPERM;
}

} // namespace

RootedFiles::RootedFiles(std::string root, std::string mountPoint, Links links, MountTable mounts)
    : m_root(std::move(root))
    , m_mountPoint(std::move(mountPoint))
    , m_links(links)
    , m_mounts(std::move(mounts))
{}

Result<RootedFiles::Place> RootedFiles::locate(const std::string &file) const
{
    std::vector<ReachedFile> trail;
    trail.push_back({SP_TRY(openRoot(m_root))});
    std::deque<std::string> ahead;
    const auto takeRoute = [&](std::string_view route) {
        if (route.starts_with('/')) {
            if (!path::isWithin(route, m_mountPoint))
                return false;
            route.remove_prefix(m_mountPoint.size());
            trail.resize(1);
        }
        const std::vector<std::string> names = split(route, '/');
        ahead.insert(ahead.begin(), names.begin(), names.end());
        return true;
    };
    if (!takeRoute(file))
        return leadsOutOfWorkspace(file);

    for (int links = 0; true;) {
        const std::string name = ahead.empty() ? "." : ahead.front();
        if (!ahead.empty())
            ahead.pop_front();
        if (name == "..") {
            if (trail.size() == 1)
                return leadsOutOfWorkspace(file);
            trail.pop_back();
            continue;
        }

        ReachedFile next = m_mounts.open(trail.back(), name);
        if (!next.descriptor && errno == ENOENT && ahead.empty())
            return Place{std::move(trail.back()), name};
        const std::optional<FileEntry> entry = next.descriptor ? describeAt(next.descriptor, "") : std::nullopt;
        if (!entry)
            return errno == ENOENT ? noSuchFile(file) : failSystem("Could not open " + printable(file), errno);

        if (entry->type == FileType::Link) {
            if (m_links == Links::Refuse)
                return failOnFile(ErrorKind::Unsupported, file, "is a link, or its path goes through a link.");
            if (++links > maxLinksFollowed)
                return tooManyLinks(file);
            if (!takeRoute(entry->target))
                return leadsOutOfWorkspace(file);
        } else if (ahead.empty()) {
            return Place{std::move(trail.back()), name, std::move(next), *entry};
        } else if (trail.size() == maxFolderDepth) {
            return tooDeep();
        } else if (name != ".") {
            trail.push_back(std::move(next));
        }
    }
}

Result<RootedFiles::Place> RootedFiles::locateExisting(const std::string &file) const
{
    Place place = SP_TRY(locate(file));
    if (!place.file.descriptor)
        return noSuchFile(file);
    return place;
}

Result<RootedFiles::Place> RootedFiles::locateFolder(const std::string &folder) const
{
    Place place = SP_TRY(locateExisting(folder));
    if (place.entry.type != FileType::Folder)
        return notAFolder(folder);
    return place;
}

Result<Listing> RootedFiles::list(const std::string &folder, const Call &call)
{
    const Place place = SP_TRY(locateFolder(folder));

    std::vector<std::string> names = SP_TRY(namesIn(place.file.descriptor, Listing::maxEntries + 1));
    Listing listing{.truncated = names.size() > Listing::maxEntries};
    names.resize(std::min(names.size(), Listing::maxEntries));
    for (const std::string &name : names) {
        SP_TRY(call.check());
        if (std::optional<FileEntry> entry = describeThrough(m_mounts, place.file, name))
            listing.entries.push_back(std::move(*entry));
        else if (errno != ENOENT)
            listing.entries.push_back({.name = name});
    }
    return listing;
}

Result<FileEntry> RootedFiles::stat(const std::string &file, const Call &)
{
    FileEntry entry = SP_TRY(locateExisting(file)).entry;
    entry.name = path::name(file);
    return entry;
}

Result<FileEntry> RootedFiles::describe(const std::string &file) const
{
    const Place folder = SP_TRY(locateFolder(path::parent(file)));
    if (std::optional<FileEntry> entry = describeThrough(m_mounts, folder.file, path::name(file)))
        return std::move(*entry);
    return errno == ENOENT ? noSuchFile(file) : failSystem("Could not inspect " + printable(file), errno);
}

bool RootedFiles::canList(const std::string &folder) const
{
    const Result<Place> place = locateFolder(folder);
    return place && faccessat(place->file.descriptor.get(), ".", R_OK | X_OK, AT_EACCESS) == 0;
}

Result<void> RootedFiles::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    return readFrom(file, 0, limit, sink, call);
}

Result<void> RootedFiles::readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit,
                                   const ByteSink &sink, const Call &call)
{
    const Place place = SP_TRY(locateExisting(file));
    return LocatedReader().send(place.file.descriptor, file, offset, limit, sink, call);
}

Result<void> RootedFiles::write(const std::string &file, const Content &content, const Call &call)
{
    Result<Place> located = locate(file);
    if (failedWith(located, ErrorKind::NotFound))
        return noSuchFile(path::parent(file));
    Place place = SP_TRY(std::move(located));
    const bool replaces = static_cast<bool>(place.file.descriptor);
    if (replaces && place.entry.type != FileType::File)
        return notARegularFile(file, place.entry.type);
    if (place.folder.isReadOnly || place.file.isMountPoint)
        return isGuardedForGit(file);

    const mode_t fresh = content.executable ? 0777 : 0666;
    const std::optional<FileEntry> folder = describeAt(place.folder.descriptor, "");
    AtomicFile draft =
        SP_TRY(AtomicFile::create(std::move(place.folder.descriptor), place.name, replaces ? 0600 : fresh));
    if (replaces) {
        const FileOwner owner = *place.entry.owner;
        if (fchown(draft.descriptor(), owner.user, owner.group) != 0
            || fchmod(draft.descriptor(), *place.entry.permissions & 0777) != 0)
            return failSystem("Could not keep the owner and mode of " + printable(file), errno);
    } else if (!giveToFoldersOwner(draft.descriptor(), "", folder)) {
        return failSystem("Could not set the owner of " + printable(file), errno);
    }
    SP_TRY(pump(content.source(), [&draft](std::string_view bytes) { return draft.write(bytes); }, call));
    return draft.commit(AtomicFile::Existing::Replace, m_flush);
}

Result<void> RootedFiles::edit(const FileEdit &change, const Call &call)
{
    SP_TRY(call.check());
    const Place folder = SP_TRY(locateFolder(path::parent(change.file)));
    const int place = folder.file.descriptor.get();
    const std::string name = path::name(change.file);
    const ReachedFile reached = m_mounts.open(folder.file, name);
    const Descriptor &located = reached.descriptor;
    const std::optional<FileEntry> entry = located ? describeAt(located, "") : std::nullopt;
    if (!entry && errno == ENOENT && change.kind != FileEdit::MakeFolder && change.kind != FileEdit::MakeLink)
        return noSuchFile(change.file);
    const FileType type = entry.value_or(FileEntry()).type;
    const bool takesAway =
        change.kind == FileEdit::Rename || change.kind == FileEdit::Remove || change.kind == FileEdit::RemoveTree;
    if (reached.isReadOnly || (reached.isMountPoint && takesAway))
        return isGuardedForGit(change.file);

    bool done = false;
    switch (change.kind) {
    case FileEdit::MakeFolder:
        done = mkdirat(place, name.c_str(), 0777) == 0 && giveToFoldersOwner(place, name, folder.entry);
        break;
    case FileEdit::MakeLink:
        done =
            symlinkat(change.other.c_str(), place, name.c_str()) == 0 && giveToFoldersOwner(place, name, folder.entry);
        break;
    case FileEdit::Rename: {
        const Place newFolder = SP_TRY(locateFolder(path::parent(change.other)));
        if (newFolder.file.isReadOnly)
            return isGuardedForGit(change.other);
        done = renameUnlessTaken(folder.file.descriptor, name, newFolder.file.descriptor, path::name(change.other));
        if (!done && errno == EEXIST)
            return alreadyExists(change.other);
        break;
    }
    case FileEdit::Remove:
        done = unlinkat(place, name.c_str(), type == FileType::Folder ? AT_REMOVEDIR : 0) == 0;
        if (!done && errno == ENOTEMPTY)
            return notEmpty(change.file);
        break;
    case FileEdit::RemoveTree:
        return removeOneByOne(change.file, call);
    case FileEdit::SetMode:
        if (type == FileType::Link)
            return linkHasNoMode(change.file);
        done = chmod(located.procPath().c_str(), change.permissions) == 0;
        break;
    }
    if (done)
        return {};
    return errno == EEXIST ? alreadyExists(change.file)
                           : failSystem("Could not change " + printable(change.file), errno);
}

Result<void> RootedFiles::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    return walkOpenFolder(m_mounts, SP_TRY(locateFolder(root)).file, visitor, call);
}

Result<BatchFailures> RootedFiles::apply(const std::string &root, FileBatch batch, const Call &call)
{
    RootedFiles unflushed = *this;
    unflushed.m_flush = AtomicFile::Flush::No;
    const bool replacesAny = batch.replacesFiles && !batch.items.empty();
    Result<BatchFailures> failures = unflushed.Files::apply(root, std::move(batch), call);
    // Waiting for the disk once is worth it where older files were at stake.
    if (const Descriptor disk(replacesAny ? ::open(m_root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1);
        disk && TEMP_FAILURE_RETRY(syncfs(disk.get())) != 0 && failures)
        return failSystem("Could not write to " + printable(root), errno);
    return failures;
}

Result<std::vector<std::string>> RootedFiles::followLinks(std::vector<std::string> files, const Call &call)
{
    const auto targetOf = [&](const std::string &file) -> Result<std::string> {
        SP_TRY(call.check());
        const Result<Place> folder = locateFolder(path::parent(file));
        return folder ? describeAt(folder->file.descriptor, path::name(file)).value_or(FileEntry()).target : "";
    };
    for (std::string &file : files)
        file = SP_TRY(followLinksBy(targetOf, file));
    return files;
}

} // namespace sandpiper
