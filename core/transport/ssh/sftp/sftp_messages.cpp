#include "core/transport/ssh/sftp/sftp_messages.h"

#include "core/base/path.h"

namespace sandpiper::sftp {
namespace {

using enum ssh::SftpMessage;

enum AttributeFlag : std::uint32_t { HasSize = 1, HasOwner = 2, HasMode = 4, HasTimes = 8, HasMore = 0x80000000 };
enum OpenFlag : std::uint8_t { ForReading = 1, ForWriting = 2, Creating = 8, Exclusively = 0x20 };

} // namespace

Request opening(const std::string &file)
{
    return {Open, BinaryWriter().string(file).uint32(ForReading).uint32(0), file};
}

Request creation(const std::string &file, unsigned permissions)
{
    return {Open,
            BinaryWriter().string(file).uint32(ForWriting | Creating | Exclusively).uint32(HasMode).uint32(permissions),
            path::parent(file)};
}

Request renaming(const Channel &channel, const std::string &from, const std::string &to)
{
    if (const std::string replacing = "posix-rename@openssh.com"; channel.offers(replacing))
        return {Extended, BinaryWriter().string(replacing).string(from).string(to), to};
    return {Rename, BinaryWriter().string(from).string(to), to};
}

Request removal(const std::string &file)
{
    return {Remove, BinaryWriter().string(file), file};
}

Request folderRemoval(const std::string &folder)
{
    return {RemoveFolder, BinaryWriter().string(folder), folder};
}

Request folderCreation(const std::string &folder)
{
    return {MakeFolder, BinaryWriter().string(folder).uint32(0), folder};
}

Request linkCreation(const std::string &file, const std::string &target)
{
    // This is OpenSSH's order, which is the reverse of the draft's.
    return {MakeLink, BinaryWriter().string(target).string(file), file};
}

Request modeChange(const std::string &file, unsigned permissions)
{
    return {SetStat, BinaryWriter().string(file).uint32(HasMode).uint32(permissions), file};
}

Request ownerChange(const std::string &file, FileOwner owner)
{
    return {SetStat, BinaryWriter().string(file).uint32(HasOwner).uint32(owner.user).uint32(owner.group), file};
}

Request ofHandle(Request change, const std::string &file)
{
    return {SetStatOfHandle, std::move(change.body), file};
}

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

} // namespace sandpiper::sftp
