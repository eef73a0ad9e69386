#include "core/transport/ssh/sftp/sftp.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace sandpiper::sftp {
namespace {

using ssh::SftpAnswer;
using enum ssh::SftpMessage;

enum AttributeFlag : std::uint32_t { HasSize = 1, HasOwner = 2, HasMode = 4, HasTimes = 8, HasMore = 0x80000000 };
enum OpenFlag : std::uint8_t { ForReading = 1, ForWriting = 2, Creating = 8, Exclusively = 0x20 };

/// The most that every server must take in one request.
constexpr size_t pieceSize = 32 * kibibyte;

FileEntry readAttributes(BinaryReader &reader)
{
    FileEntry entry;
    const std::uint32_t flags = reader.uint32();
    if (flags & HasSize)
        entry.size = reader.uint64();
    if (flags & HasOwner)
        entry.owner = FileOwner{reader.uint32(), reader.uint32()};
    if (flags & HasMode) {
        const std::uint32_t mode = reader.uint32();
        entry.type = fileTypeOf(mode);
        entry.permissions = mode & 07777;
    }
    if (flags & HasTimes) {
        reader.uint32(); // When it was last read.
        entry.modified = fromEpochSeconds(reader.uint32());
    }
    for (std::uint32_t left = flags & HasMore ? reader.uint32() : 0; left > 0 && !reader.overran(); --left) {
        reader.string();
        reader.string();
    }
    if (entry.type != FileType::File)
        entry.size.reset();
    return entry;
}

std::string onlyName(BinaryReader names)
{
    names.uint32(); // How many.
    return std::string(names.string());
}

/// Sends a request whose only answer is whether it was done.
Result<void> order(Channel &channel, ssh::SftpMessage request, const BinaryWriter &body, const std::string &file,
                   const Call &call)
{
    SP_TRY(channel.ask(request, body, Status, file, call));
    return {};
}

/// Sends one request for each file, many at a time.
Result<void> askAboutEach(Channel &channel, ssh::SftpMessage request, const std::vector<std::string> &files,
                          const std::function<void(size_t place, const SftpAnswer &)> &take, const Call &call)
{
    size_t asked = 0;
    for (size_t place = 0; place < files.size(); ++place) {
        while (asked < files.size() && channel.hasRoom())
            channel.request(request, BinaryWriter().string(files[asked++]));
        take(place, SP_TRY(channel.answer(call)));
    }
    return {};
}

/// Also takes the answers that are still owed, which nobody needs.
Result<void> closeHandle(Channel &channel, const std::string &handle, const std::string &file, const Call &call)
{
    channel.request(Close, BinaryWriter().string(handle));
    while (channel.inFlight() > 1)
        SP_TRY(channel.answer(call));
    return SP_TRY(channel.answer(call)).as(Status, file).map([](const BinaryReader &) {});
}

Result<void> takeEntries(BinaryReader names, Listing &listing, size_t &seen)
{
    for (std::uint32_t left = names.uint32(); left > 0 && !listing.truncated; --left) {
        const std::string name(names.string());
        names.string(); // As ls would show it.
        FileEntry entry = readAttributes(names);
        if (names.overran())
            return fail(ErrorKind::Malformed, "The SFTP server's listing could not be understood.");
        entry.name = name;
        // "." and ".." are not counted against the limit, but a server must not be able to send them for ever.
        listing.truncated = ++seen > Listing::maxEntries + 2;
        if (path::isPlainName(name) && !listing.truncated)
            listing.entries.push_back(std::move(entry));
    }
    return {};
}

Result<void> fillInTargets(Channel &channel, const std::string &folder, Listing &listing, const Call &call)
{
    std::vector<FileEntry *> links;
    std::vector<std::string> files;
    for (FileEntry &entry : listing.entries) {
        if (entry.type != FileType::Link)
            continue;
        links.push_back(&entry);
        files.push_back(path::join(folder, entry.name));
    }
    const auto take = [&](size_t place, const SftpAnswer &answer) {
        links[place]->target = answer.as(Names, {}).map(onlyName).value_or("");
    };
    return askAboutEach(channel, ReadLink, files, take, call);
}

Result<void> readPieces(Channel &channel, const std::string &handle, const std::string &file,
                        std::uint64_t expectedSize, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    std::uint64_t received = 0;
    std::uint64_t asked = 0;
    while (received < limit) {
        // Beyond the expected end there is one request at a time, which normally just confirms it.
        while (asked < limit && (channel.inFlight() == 0 || (asked <= expectedSize && channel.hasRoom()))) {
            channel.request(Read,
                            BinaryWriter().string(handle).uint64(asked).uint32(std::min(pieceSize, limit - asked)));
            asked += std::min(pieceSize, limit - asked);
        }
        const SftpAnswer answer = SP_TRY(channel.answer(call));
        if (answer.isEndOfFile())
            break;
        const size_t wanted = std::min(pieceSize, limit - received);
        const std::string_view bytes = SP_TRY(answer.as(Data, file)).string();
        if (bytes.empty() || bytes.size() > wanted)
            return fail(ErrorKind::Malformed,
                        "The SFTP server did not send what was asked of " + printable(file) + ".");
        SP_TRY(sink(bytes));
        received += bytes.size();
        call.report(received);

        // After a short piece, those that were asked for beyond it would leave a gap.
        if (bytes.size() < wanted) {
            while (channel.inFlight() > 0)
                SP_TRY(channel.answer(call));
            asked = received;
        }
    }
    return {};
}

Result<void> writePieces(Channel &channel, const std::string &handle, const std::string &file, const Content &content,
                         const Call &call)
{
    const ByteSource source = content.source();
    std::vector<char> piece(pieceSize);
    for (std::uint64_t sent = 0; sent < content.size || channel.inFlight() > 0;) {
        while (sent < content.size && channel.hasRoom()) {
            const size_t count = SP_TRY(source(piece, call));
            channel.request(Write, BinaryWriter().string(handle).uint64(sent), std::string_view(piece.data(), count));
            sent += count;
        }
        SP_TRY(SP_TRY(channel.answer(call)).as(Status, file));
    }
    return {};
}

Result<void> setOwnerAndMode(Channel &channel, const std::string &handle, const std::string &file, const NewFile &how,
                             const Call &call)
{
    if (how.owner) {
        BinaryWriter request;
        request.string(handle).uint32(HasOwner).uint32(how.owner->user).uint32(how.owner->group);
        channel.request(SetStatOfHandle, request);
        if (!SP_TRY(channel.answer(call)).as(Status, file) && !how.ownerIsOptional)
            return fail(ErrorKind::Denied, "The file's owner could not be kept, so it was left as it is.");
    }
    if (how.exactPermissions)
        SP_TRY(channel.ask(SetStatOfHandle, BinaryWriter().string(handle).uint32(HasMode).uint32(*how.exactPermissions),
                           Status, file, call));
    return {};
}

} // namespace

Result<FileEntry> stat(Channel &channel, const std::string &file, const Call &call)
{
    BinaryReader attributes = SP_TRY(channel.ask(Stat, BinaryWriter().string(file), Attributes, file, call));
    return readAttributes(attributes);
}

Result<FileEntry> linkStat(Channel &channel, const std::string &file, const Call &call)
{
    BinaryReader attributes = SP_TRY(channel.ask(LinkStat, BinaryWriter().string(file), Attributes, file, call));
    return readAttributes(attributes);
}

Result<std::vector<bool>> areFolders(Channel &channel, const std::vector<std::string> &files, const Call &call)
{
    std::vector<bool> answers(files.size());
    const auto take = [&answers](size_t place, const SftpAnswer &answer) {
        Result<BinaryReader> attributes = answer.as(Attributes, {});
        answers[place] = attributes && readAttributes(*attributes).type == FileType::Folder;
    };
    SP_TRY(askAboutEach(channel, LinkStat, files, take, call));
    return answers;
}

Result<std::string> realPath(Channel &channel, const std::string &file, const Call &call)
{
    const std::string real = onlyName(SP_TRY(channel.ask(RealPath, BinaryWriter().string(file), Names, file, call)));
    return path::resolve("/", real);
}

Result<Listing> list(Channel &channel, const std::string &folder, const Call &call)
{
    const std::string handle(
        SP_TRY(channel.ask(OpenFolder, BinaryWriter().string(folder), Handle, folder, call)).string());
    Listing listing;
    size_t seen = 0;
    // An answer holds about a hundred entries, so a folder that proves large is asked for further and further ahead.
    constexpr size_t furthestAhead = 32;
    for (size_t ahead = 2; !listing.truncated; ahead = std::min(ahead + 1, furthestAhead)) {
        while (channel.inFlight() < ahead)
            channel.request(ReadFolder, BinaryWriter().string(handle));
        const SftpAnswer answer = SP_TRY(channel.answer(call));
        const size_t seenBefore = seen;
        if (!answer.isEndOfFile())
            SP_TRY(takeEntries(SP_TRY(answer.as(Names, folder)), listing, seen));
        if (seen == seenBefore)
            break;
    }
    SP_TRY(closeHandle(channel, handle, folder, call));
    SP_TRY(fillInTargets(channel, folder, listing, call));
    return listing;
}

Result<void> read(Channel &channel, const std::string &file, std::uint64_t expectedSize, std::uint64_t limit,
                  const ByteSink &sink, const Call &call)
{
    const BinaryWriter request = BinaryWriter().string(file).uint32(ForReading).uint32(0);
    const std::string handle(SP_TRY(channel.ask(Open, request, Handle, file, call)).string());
    const Result<void> outcome = readPieces(channel, handle, file, expectedSize, limit, sink, call);
    return outcome.and_then([&] { return closeHandle(channel, handle, file, call); });
}

Result<void> create(Channel &channel, const std::string &file, const NewFile &how, const Content &content,
                    const Call &call)
{
    const std::string folder = path::parent(file);
    BinaryWriter request;
    request.string(file).uint32(ForWriting | Creating | Exclusively).uint32(HasMode).uint32(how.permissions);
    const std::string handle(SP_TRY(channel.ask(Open, request, Handle, folder, call)).string());
    SP_TRY(setOwnerAndMode(channel, handle, folder, how, call));
    SP_TRY(writePieces(channel, handle, folder, content, call));
    if (const std::string sync = "fsync@openssh.com"; channel.offers(sync))
        SP_TRY(channel.ask(Extended, BinaryWriter().string(sync).string(handle), Status, folder, call));
    return closeHandle(channel, handle, folder, call);
}

Result<void> rename(Channel &channel, const std::string &from, const std::string &to, const Call &call)
{
    const std::string replacing = "posix-rename@openssh.com";
    BinaryWriter request;
    if (channel.offers(replacing))
        request.string(replacing);
    request.string(from).string(to);
    return order(channel, channel.offers(replacing) ? Extended : Rename, request, to, call);
}

Result<void> remove(Channel &channel, const std::string &file, const Call &call)
{
    return order(channel, Remove, BinaryWriter().string(file), file, call);
}

Result<void> removeFolder(Channel &channel, const std::string &folder, const Call &call)
{
    return order(channel, RemoveFolder, BinaryWriter().string(folder), folder, call);
}

Result<void> makeFolder(Channel &channel, const std::string &folder, const Call &call)
{
    return order(channel, MakeFolder, BinaryWriter().string(folder).uint32(0), folder, call);
}

Result<void> makeLink(Channel &channel, const std::string &file, const std::string &target, const Call &call)
{
    // OpenSSH's order, which is the reverse of the draft's.
    return order(channel, MakeLink, BinaryWriter().string(target).string(file), file, call);
}

Result<void> setMode(Channel &channel, const std::string &file, unsigned permissions, const Call &call)
{
    return order(channel, SetStat, BinaryWriter().string(file).uint32(HasMode).uint32(permissions), file, call);
}

Result<void> setOwner(Channel &channel, const std::string &file, FileOwner owner, const Call &call)
{
    return order(channel, SetStat, BinaryWriter().string(file).uint32(HasOwner).uint32(owner.user).uint32(owner.group),
                 file, call);
}

} // namespace sandpiper::sftp
