#include "core/transport/ssh/sftp/sftp.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace sandpiper::sftp {
namespace {

using ssh::SftpAnswer;
using enum ssh::SftpMessage;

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
                        std::uint64_t expectedSize, std::uint64_t offset, std::uint64_t limit, const ByteSink &sink,
                        const Call &call)
{
    std::uint64_t received = 0;
    std::uint64_t asked = 0;
    while (received < limit) {
        // Beyond the expected end there is one request at a time, which normally just confirms it.
        while (asked < limit && (channel.inFlight() == 0 || (offset + asked <= expectedSize && channel.hasRoom()))) {
            channel.request(
                Read, BinaryWriter().string(handle).uint64(offset + asked).uint32(std::min(pieceSize, limit - asked)));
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
        channel.request(SetStatOfHandle, ownerChange(handle, *how.owner).body);
        if (!SP_TRY(channel.answer(call)).as(Status, file) && !how.ownerIsOptional)
            return fail(ErrorKind::Denied, "The file's owner could not be kept, so it was left as it is.");
    }
    if (how.exactPermissions)
        SP_TRY(carryOut(channel, ofHandle(modeChange(handle, *how.exactPermissions), file), call));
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

Result<void> read(Channel &channel, const std::string &file, std::uint64_t expectedSize, std::uint64_t offset,
                  std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    const std::string handle(SP_TRY(channel.ask(Open, opening(file).body, Handle, file, call)).string());
    const Result<void> outcome = readPieces(channel, handle, file, expectedSize, offset, limit, sink, call);
    return outcome.and_then([&] { return closeHandle(channel, handle, file, call); });
}

Result<void> create(Channel &channel, const std::string &file, const NewFile &how, const Content &content,
                    const Call &call)
{
    const std::string folder = path::parent(file);
    const std::string handle(
        SP_TRY(channel.ask(Open, creation(file, how.permissions).body, Handle, folder, call)).string());
    SP_TRY(setOwnerAndMode(channel, handle, folder, how, call));
    SP_TRY(writePieces(channel, handle, folder, content, call));
    if (const std::string sync = "fsync@openssh.com"; channel.offers(sync))
        SP_TRY(channel.ask(Extended, BinaryWriter().string(sync).string(handle), Status, folder, call));
    return closeHandle(channel, handle, folder, call);
}

Result<void> carryOut(Channel &channel, const Request &request, const Call &call)
{
    SP_TRY(channel.ask(request.type, request.body, Status, request.file, call));
    return {};
}

} // namespace sandpiper::sftp
