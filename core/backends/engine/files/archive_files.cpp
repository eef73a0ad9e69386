#include "core/backends/engine/files/archive_files.h"

#include "core/backends/engine/containers/container.h"
#include "core/backends/engine/files/archive_batch.h"
#include "core/backends/engine/files/container_walk.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <algorithm>
#include <array>

namespace sandpiper::engine {
namespace {

/// A transfer may take any time, but not stand still for longer than this.
constexpr Milliseconds maxStall = 60s;

Json pathFactsOf(const HttpExchange &exchange)
{
    return parseJson(decodeBase64(exchange.header("x-docker-container-path-stat")).value_or("")).value_or(Json());
}

/// Returns where the engine says a link leads, with every link on the way resolved. The result is empty if it does not
/// say.
std::string resolvedTarget(const HttpExchange &exchange)
{
    const Json facts = pathFactsOf(exchange);
    const std::string target = JsonView(facts)["linkTarget"].text();
    // JSON has replaced any byte that is not UTF-8.
    return contains(target, "\ufffd") ? std::string() : target;
}

Failure explainRefusal(const Error &refusal, const std::string &file)
{
    const std::string detail = lowercase(refusal.detail);
    if (contains(detail, "too many links") || contains(detail, "too many levels"))
        return tooManyLinks(file);
    const bool isMissing = refusal.kind == ErrorKind::NotFound && !contains(detail, "no such container");
    return isMissing || contains(detail, "not a directory") ? noSuchFile(file) : Failure(refusal);
}

/// Returns the fields of the line in a passwd or group file that has this name or number.
std::vector<std::string> accountFields(const std::string &accounts, const std::string &nameOrNumber)
{
    for (std::string line : split(accounts, '\n')) {
        // The password may be empty, and would then be skipped.
        line.insert(line.find(':') + 1, "x");
        std::vector<std::string> fields = split(line, ':');
        if (fields.size() > 2 && (fields[0] == nameOrNumber || fields[2] == nameOrNumber))
            return fields;
    }
    return {};
}

} // namespace

ArchiveFiles::ArchiveFiles(std::shared_ptr<Engine> engine, std::string containerId)
    : m_engine(std::move(engine))
    , m_containerId(std::move(containerId))
{}

bool ArchiveFiles::isPodman(const Call &call) const
{
    return m_engine->client.version(call).value_or(EngineVersion()).isPodman;
}

bool ArchiveFiles::isNameable(const std::string &file, const Call &call) const
{
    return isUtf8(file) && (file.find_first_of("*?[\\") == std::string::npos || !isPodman(call));
}

std::string ArchiveFiles::nearestNameable(std::string file, const Call &call) const
{
    while (!isNameable(file, call))
        file = path::parent(file);
    return file;
}

std::string ArchiveFiles::route(const std::string &file) const
{
    return "/containers/" + urlEscaped(m_containerId) + "/archive?path=" + urlEscaped(file);
}

Result<ArchiveFiles::Download> ArchiveFiles::download(const std::string &file, const Call &call)
{
    EngineClient &client = m_engine->client;
    std::string location = file;
    const Container container = SP_TRY(inspect(call));
    for (int links = 0; links <= maxLinksFollowed; ++links) {
        // The engine would show, or write to, the empty folder that lies under the tmpfs.
        if (container.isInMemory(location))
            return fail(ErrorKind::Unsupported,
                        printable(file)
                            + " is kept in memory, where only a running container with a shell can reach it.");
        const std::string asked = nearestNameable(location, call);
        std::unique_ptr<HttpExchange> exchange = SP_TRY(client.begin({.target = route(asked)}, call));
        if (const Result<void> accepted = client.accept(*exchange, call.within(maxStall)); !accepted)
            return explainRefusal(accepted.error(), file);

        const auto source = [body = exchange.get()](std::span<char> buffer, const Call &reading) {
            return body->read(buffer, reading.within(maxStall));
        };
        auto reader = std::make_unique<TarReader>(source, call);
        std::optional<TarMember> member = SP_TRY(reader->next());
        // Tar has no place for a socket, so the archive of one is empty.
        if (!member)
            return Download{.location = location};

        const std::string top = member->entry.name;
        const std::string wanted = path::resolve(top, path::relative(location, asked)).substr(1);
        while (member && member->entry.name != wanted)
            member = SP_TRY(reader->next());
        if (!member)
            return noSuchFile(file);

        // Podman follows a link by itself, and only this shows that there was one.
        const std::string resolved = asked == location ? resolvedTarget(*exchange) : std::string();
        if (!member->sameFileAs.empty())
            location = path::resolve(asked, path::relative("/" + member->sameFileAs, "/" + top));
        else if (member->entry.type == FileType::Link)
            location = path::resolve(path::parent(location), resolved.empty() ? member->entry.target : resolved);
        else
            return Download{std::move(exchange), std::move(reader), member->entry,
                            resolved.empty() ? location : resolved};
    }
    return tooManyLinks(file);
}

Result<Listing> ArchiveFiles::list(const std::string &folder, const Call &call)
{
    return listGradually(folder, [](const FileEntry &) {}, call);
}

Result<Listing> ArchiveFiles::listGradually(const std::string &folder, const EntrySink &found, const Call &call)
{
    const Container container = SP_TRY(inspect(call));
    std::optional<RootedFiles> here = folderHere(container, folder, call);
    Result<Listing> listing = here ? here->list(folder, call) : noSuchFile(folder);
    if (!listing)
        return listArchive(folder, found, call);
    for (const Mount &mount : container.mounts()) {
        const auto covered = std::ranges::find(listing->entries, path::name(mount.target), &FileEntry::name);
        if (path::parent(mount.target) == folder && covered != listing->entries.end())
            *covered = stat(mount.target, call.quietly()).value_or(*covered);
    }
    return listing;
}

Result<Listing> ArchiveFiles::listArchive(const std::string &folder, const EntrySink &found, const Call &call)
{
    const Download archive = SP_TRY(download(folder, call));
    if (archive.first.type != FileType::Folder)
        return notAFolder(folder);

    const std::string prefix = archive.first.name.empty() ? "" : archive.first.name + "/";
    std::map<std::string, std::optional<std::uint64_t>> sizes;
    Listing listing;
    while (std::optional<TarMember> member = SP_TRY(archive.reader->next())) {
        FileEntry &entry = member->entry;
        if (!entry.name.starts_with(prefix) || !path::isPlainName(entry.name.substr(prefix.size())))
            continue;
        listing.truncated = listing.entries.size() == Listing::maxEntries;
        if (listing.truncated)
            break;

        if (const auto original = sizes.find(member->sameFileAs); original != sizes.end())
            entry.size = original->second;
        sizes.emplace(entry.name, entry.size);
        entry.name.erase(0, prefix.size());
        found(listing.entries.emplace_back(std::move(entry)));
    }
    return listing;
}

Result<FileEntry> ArchiveFiles::stat(const std::string &file, const Call &call)
{
    FileEntry entry = SP_TRY(download(file, call)).first;
    entry.name = path::name(file);
    return entry;
}

Result<void> ArchiveFiles::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    return readFrom(file, 0, limit, sink, call);
}

Result<void> ArchiveFiles::readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit,
                                    const ByteSink &sink, const Call &call)
{
    // Only the engine can follow a link as the container would, or read a file that is another user's.
    if (std::optional<RootedFiles> here = folderHere(SP_TRY(inspect(call)), file, call);
        here && here->read(file, 0, sink, call))
        return here->readFrom(file, offset, limit, sink, call);

    const Download archive = SP_TRY(download(file, call));
    if (archive.first.type != FileType::File)
        return notARegularFile(file, archive.first.type);
    return pump(archive.reader->contents(), sliceInto(sink, offset, limit), call,
                offset + std::min(limit, wholeFile - offset));
}

Result<void> ArchiveFiles::write(const std::string &file, const Content &content, const Call &call)
{
    return writeAs(std::nullopt, file, content, call);
}

Result<void> ArchiveFiles::writeAs(std::optional<FileOwner> owner, const std::string &file, const Content &content,
                                   const Call &call)
{
    const Call quietly = call.quietly();
    std::string location = file;
    FileEntry entry;
    if (Result<Download> existing = download(file, quietly)) {
        entry = existing->first;
        location = existing->location;
        if (entry.type != FileType::File)
            return notARegularFile(file, entry.type);
    } else if (!failedWith(existing, ErrorKind::NotFound)) {
        return Failure(existing.error());
    } else {
        // Podman would make the missing folders, and Docker would not.
        if (SP_TRY(stat(path::parent(file), quietly)).type != FileType::Folder)
            return notAFolder(path::parent(file));
        entry.type = FileType::File;
        entry.permissions = content.executable ? 0755 : 0644;
        entry.owner = SP_TRY(containersUser(quietly));
    }
    if (owner)
        entry.owner = owner;
    SP_TRY(checkChangeable(location, quietly));
    return uploadAtomically(location, entry, content, call);
}

/// Podman writes a stopped container's mounts on the host, where neither rule would hold.
Result<void> ArchiveFiles::checkChangeable(const std::string &file, const Call &call)
{
    const Mount mount = SP_TRY(Container::inspect(m_engine->client, m_containerId, call)).mountOf(file);
    if (!mount.writable)
        return failOnFile(ErrorKind::Denied, file, "is mounted read-only.");
    if (mount.target == file)
        return failOnFile(ErrorKind::Denied, file, "is a mount point, which cannot be replaced.");
    return {};
}

Result<void> ArchiveFiles::uploadAtomically(const std::string &file, const FileEntry &entry, const Content &content,
                                            const Call &call)
{
    const std::string hiddenName = ".sandpiper-" + randomHex(12);
    const std::string hidden = path::join(path::parent(file), hiddenName);
    Result<void> outcome = upload(hidden, entry, content, call);
    // What follows is never cancelled. The engine cannot rename, but a hard link replaces a file as quickly.
    if (outcome && !upload(file, entry, Content::of({}), Call().within(maxStall), hiddenName)) {
        // Some file systems have no hard links. The first copy stays until the second is whole.
        outcome = upload(file, entry, content, {});
        if (!outcome) {
            outcome.error().remedy = "The complete new file is in " + printable(hidden) + ".";
            return outcome;
        }
    }
    discard(hidden, entry);
    return outcome;
}

/// The engine has no route that deletes. It does remove what is in the way of a hard link, and then finds nothing to
/// link to if that was the link's own target.
void ArchiveFiles::discard(const std::string &file, const FileEntry &entry)
{
    ignoreFailure(upload(file, entry, Content::of({}), Call().within(EngineClient::requestTimeout), path::name(file)));
}

Result<void> ArchiveFiles::upload(const std::string &file, FileEntry entry, const Content &content, const Call &call,
                                  const std::string &sameFileAs)
{
    const std::string folder = nearestNameable(path::parent(file), call);
    entry.name = path::relative(file, folder);
    entry.modified = now();
    entry.size = content.size;
    const TarMember member{entry, sameFileAs.empty() ? "" : path::below(path::above(entry.name), sameFileAs)};

    return unpack(folder, tarOfOneFile(member, content), call);
}

Result<void> ArchiveFiles::unpack(const std::string &folder, ByteSource archive, const Call &call) const
{
    SP_TRY(m_engine->client.send({.method = "PUT",
                                  .target = route(folder) + "&noOverwriteDirNonDir=1&copyUIDGID=0",
                                  .contentType = "application/x-tar",
                                  .bodySource = std::move(archive)},
                                 call));
    return {};
}

bool ArchiveFiles::canMake(const FileEdit &change)
{
    return change.kind == FileEdit::MakeFolder || change.kind == FileEdit::MakeLink;
}

Result<void> ArchiveFiles::edit(const FileEdit &change, const Call &call)
{
    if (!canMake(change))
        return fail(ErrorKind::Unsupported, "That needs a running container with a shell.");
    if (const Result<FileEntry> existing = stat(change.file, call); !failedWith(existing, ErrorKind::NotFound))
        return existing ? alreadyExists(change.file) : Failure(existing.error());
    if (SP_TRY(stat(path::parent(change.file), call)).type != FileType::Folder)
        return notAFolder(path::parent(change.file));
    SP_TRY(checkChangeable(change.file, call));
    const auto owner = SP_TRY(containersUser(call));
    const FileEntry entry{.type = change.kind == FileEdit::MakeLink ? FileType::Link : FileType::Folder,
                          .permissions = 0755,
                          .owner = owner,
                          .target = change.other};
    return upload(change.file, entry, Content::of({}), call);
}

Result<void> ArchiveFiles::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    return walkContainer(*this, nullptr, root, visitor, call);
}

Result<BatchFailures> ArchiveFiles::apply(const std::string &root, FileBatch batch, const Call &call)
{
    BatchRun run(root, std::move(batch), call);
    SP_TRY(run.makeRoot(*this));
    SP_TRY(applyByArchive(*this, run, Replacing::Done));
    return run.finishOneByOne(*this);
}

Result<Container> ArchiveFiles::inspect(const Call &call) const
{
    Container container = SP_TRY(Container::inspect(m_engine->client, m_containerId, call));
    // Docker would mount its files again, and then fail to remove them.
    if (container.isGoing())
        return fail(ErrorKind::Conflict, "The container is being removed.");
    return container;
}

Result<FileEntry> ArchiveFiles::glanceAt(const std::string &file, const Call &call) const
{
    // These are the bits of Go's FileMode.
    constexpr std::uint32_t folderBit = 1U << 31;
    constexpr std::uint32_t typeBits = 0x8f280000;
    constexpr std::array<std::pair<std::uint32_t, unsigned>, 3> specialBits = {
        {{1U << 23, 04000}, {1U << 22, 02000}, {1U << 20, 01000}}};

    if (!isNameable(file, call))
        return failOnFile(ErrorKind::Unsupported, file, "has a name that the engine would misread.");
    const std::unique_ptr<HttpExchange> exchange =
        SP_TRY(m_engine->client.begin({.method = "HEAD", .target = route(file)}, call));
    const int status = SP_TRY(exchange->status(call.within(maxStall)));
    const Json answer = pathFactsOf(*exchange);
    const JsonView facts = answer;
    if (!facts["linkTarget"].text().empty() && facts["linkTarget"].text() != file)
        return FileEntry{.name = path::name(file), .type = FileType::Link};
    if (status == 404)
        return noSuchFile(file);
    if (!facts["mode"].integer())
        return fail(ErrorKind::Unsupported, "The engine did not describe " + printable(file) + ".");

    const auto mode = static_cast<std::uint32_t>(*facts["mode"].integer());
    FileEntry entry{.name = path::name(file), .permissions = mode & 0777};
    if (const std::optional<Timestamp> modified = parseTimestamp(facts["mtime"].text())) {
        entry.modified = std::chrono::floor<std::chrono::seconds>(*modified);
        entry.modifiedFraction = static_cast<std::uint16_t>((*modified - *entry.modified).count());
    }
    for (const auto &[theirs, ours] : specialBits)
        *entry.permissions |= (mode & theirs) != 0 ? ours : 0;
    if ((mode & folderBit) != 0)
        entry.type = FileType::Folder;
    if ((mode & typeBits) == 0) {
        entry.type = FileType::File;
        entry.size = std::max<std::int64_t>(facts["size"].integer().value_or(0), 0);
    }
    return entry;
}

std::optional<RootedFiles> ArchiveFiles::folderHere(const Container &container, const std::string &file,
                                                    const Call &call) const
{
    const Mount mount = container.mountOf(file);
    if (mount.kind != "bind" || !m_engine->client.isOnThisComputer() || mount.target == "/")
        return std::nullopt;
    // A socket here can lead to an engine elsewhere, whose paths mean other folders.
    const Result<std::string> source = realPath(mount.source);
    if (!source)
        return std::nullopt;
    RootedFiles here(*source, mount.target, RootedFiles::Links::Refuse);
    const FileEntry ours = here.stat(mount.target, call).value_or(FileEntry());
    if (ours.type != FileType::Folder)
        return std::nullopt;
    const FileEntry theirs = glanceAt(mount.target, call).value_or(FileEntry());
    if (theirs.modified != ours.modified || theirs.modifiedFraction != ours.modifiedFraction)
        return std::nullopt;
    return here;
}

Result<FileOwner> ArchiveFiles::containersUser(const Call &call)
{
    const std::string setting = SP_TRY(Container::inspect(m_engine->client, m_containerId, call)).user();
    const std::vector<std::string> names = split(setting, ':');
    if (names.empty())
        return FileOwner();

    const auto numberIn = [&](const char *file, const std::string &name, size_t field) {
        std::string accounts;
        ignoreFailure(read(file, mebibyte, collectInto(accounts, mebibyte), call));
        const std::vector<std::string> fields = accountFields(accounts, name);
        return field < fields.size() ? parseInteger<unsigned>(fields[field]) : std::nullopt;
    };
    const auto resolve = [&](const char *file, const std::string &name) {
        const auto given = parseInteger<unsigned>(name);
        return given ? given : numberIn(file, name, 2);
    };
    const auto user = resolve("/etc/passwd", names[0]);
    const auto group = names.size() > 1 ? resolve("/etc/group", names[1]) : numberIn("/etc/passwd", names[0], 3);
    if (!user)
        return fail(ErrorKind::Failed, "The container's user “" + printable(setting) + "” is not in its /etc/passwd.");
    return FileOwner{*user, group.value_or(0)};
}

} // namespace sandpiper::engine
