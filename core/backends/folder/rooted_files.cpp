#include "core/backends/folder/rooted_files.h"

#include "core/base/disk.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <climits>
#include <deque>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper {
namespace {

/// Each level holds a descriptor while the path is walked.
constexpr size_t deepestPath = 256;

/// The facts about `name` in `folder`, or about `folder` itself if the name is empty. Follows no link.
std::optional<FileEntry> describeAt(const Descriptor &folder, const std::string &name)
{
    struct stat facts = {};
    if (fstatat(folder.get(), name.c_str(), &facts, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0)
        return std::nullopt;

    FileEntry entry{.name = name,
                    .type = fileTypeOf(facts.st_mode),
                    .modified = fromEpochSeconds(facts.st_mtime),
                    .permissions = facts.st_mode & 07777,
                    .owner = FileOwner{facts.st_uid, facts.st_gid}};
    if (entry.type == FileType::File)
        entry.size = facts.st_size;
    if (entry.type == FileType::Link) {
        std::array<char, PATH_MAX> target;
        const ssize_t length = readlinkat(folder.get(), name.c_str(), target.data(), target.size());
        entry.target.assign(target.data(), std::max<ssize_t>(length, 0));
    }
    return entry;
}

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

} // namespace

RootedFiles::RootedFiles(std::string root, std::string mountPoint)
    : m_root(std::move(root))
    , m_mountPoint(std::move(mountPoint))
{}

Result<RootedFiles::Place> RootedFiles::locate(const std::string &file) const
{
    std::vector<Descriptor> trail;
    trail.push_back(SP_TRY(openRoot(m_root)));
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

        Descriptor next(openat(trail.back().get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
        if (!next && errno == ENOENT && ahead.empty())
            return Place{std::move(trail.back()), name};
        const std::optional<FileEntry> entry = next ? describeAt(next, "") : std::nullopt;
        if (!entry)
            return errno == ENOENT ? noSuchFile(file) : failSystem("Could not open " + printable(file), errno);

        if (entry->type == FileType::Link) {
            if (++links > mostLinksFollowed)
                return tooManyLinks(file);
            if (!takeRoute(entry->target))
                return leadsOutOfWorkspace(file);
        } else if (ahead.empty()) {
            return Place{std::move(trail.back()), name, std::move(next), *entry};
        } else if (trail.size() == deepestPath) {
            return fail(ErrorKind::TooLarge, "A path can be at most " + counted(deepestPath, "folder") + " deep.");
        } else if (name != ".") {
            trail.push_back(std::move(next));
        }
    }
}

Result<RootedFiles::Place> RootedFiles::locateExisting(const std::string &file) const
{
    Place place = SP_TRY(locate(file));
    if (!place.file)
        return noSuchFile(file);
    return place;
}

Result<Listing> RootedFiles::list(const std::string &folder, const Call &call)
{
    const Place place = SP_TRY(locateExisting(folder));
    if (place.entry.type != FileType::Folder)
        return notAFolder(folder);

    std::vector<std::string> names = SP_TRY(namesIn(place.file, Listing::mostEntries + 1));
    Listing listing{.truncated = names.size() > Listing::mostEntries};
    names.resize(std::min(names.size(), Listing::mostEntries));
    for (const std::string &name : names) {
        SP_TRY(call.check());
        if (std::optional<FileEntry> entry = describeAt(place.file, name))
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

Result<void> RootedFiles::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    const Place place = SP_TRY(locateExisting(file));
    if (place.entry.type != FileType::File)
        return notARegularFile(file, place.entry.type);
    const Descriptor opened(::open(place.file.procPath().c_str(), O_RDONLY | O_CLOEXEC));
    if (!opened)
        return failSystem("Could not read " + printable(file), errno);

    std::uint64_t sent = 0;
    const auto source = [&](std::span<char> buffer, const Call &terms) {
        return readSome(opened.get(), buffer, terms);
    };
    const auto forward = [&](std::string_view bytes) {
        sent += bytes.size();
        call.report(sent);
        return sink(bytes);
    };
    return pump(source, forward, call, limit);
}

Result<void> RootedFiles::write(const std::string &file, const Content &content, const Call &call)
{
    Result<Place> located = locate(file);
    if (failedWith(located, ErrorKind::NotFound))
        return noSuchFile(path::parent(file));
    Place place = SP_TRY(std::move(located));
    if (place.file && place.entry.type != FileType::File)
        return notARegularFile(file, place.entry.type);

    const mode_t fresh = content.executable ? 0777 : 0666;
    const std::optional<FileEntry> folder = describeAt(place.folder, "");
    AtomicFile draft = SP_TRY(AtomicFile::create(std::move(place.folder), place.name, place.file ? 0600 : fresh));
    if (place.file) {
        const FileOwner owner = *place.entry.owner;
        if (fchown(draft.descriptor(), owner.user, owner.group) != 0
            || fchmod(draft.descriptor(), *place.entry.permissions & 0777) != 0)
            return failSystem("Could not keep the owner and mode of " + printable(file), errno);
    } else if (geteuid() == 0 && folder) {
        // Whoever works in this folder must be able to change what root puts there.
        if (fchown(draft.descriptor(), folder->owner->user, folder->owner->group) != 0 && errno != EPERM)
            return failSystem("Could not set the owner of " + printable(file), errno);
    }
    SP_TRY(pump(content.source(), [&draft](std::string_view bytes) { return draft.write(bytes); }, call));
    return draft.commit(AtomicFile::Existing::Replace);
}

} // namespace sandpiper
