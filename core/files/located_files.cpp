#include "core/files/located_files.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <algorithm>
#include <array>
#include <climits>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace sandpiper {

std::optional<FileEntry> describeAt(const Descriptor &folder, const std::string &name)
{
    struct stat facts = {};
    if (fstatat(folder.get(), name.c_str(), &facts, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0)
        return std::nullopt;

    FileEntry entry{.name = name,
                    .type = fileTypeOf(facts.st_mode),
                    .modified = fromEpochSeconds(facts.st_mtime),
                    .permissions = facts.st_mode & 07777,
                    .owner = FileOwner{facts.st_uid, facts.st_gid},
                    .touchedAt = facts.st_ctim.tv_sec * 1'000'000'000 + facts.st_ctim.tv_nsec,
                    .modifiedFraction = static_cast<std::uint16_t>(facts.st_mtim.tv_nsec / 1'000'000)};
    if (entry.type == FileType::File)
        entry.size = facts.st_size;
    if (entry.type == FileType::Link) {
        std::array<char, PATH_MAX> target;
        const ssize_t length = readlinkat(folder.get(), name.c_str(), target.data(), target.size());
        entry.target.assign(target.data(), std::max<ssize_t>(length, 0));
    }
    return entry;
}

std::optional<FileEntry> describeThrough(const MountTable &mounts, const ReachedFile &folder, const std::string &name)
{
    std::optional<FileEntry> entry = describeAt(folder.descriptor, name);
    // Only .git is ever covered by something other than itself, which spares opening every file.
    if (entry && !mounts.isEmpty() && name == ".git") {
        entry = describeAt(mounts.open(folder, name).descriptor, "");
        if (entry)
            entry->name = name;
    }
    return entry;
}

LocatedReader::LocatedReader()
    : m_descriptors(::open("/proc/self/fd", O_PATH | O_DIRECTORY | O_CLOEXEC))
{}

Result<void> LocatedReader::send(const Descriptor &located, const std::string &file, std::uint64_t offset,
                                 std::uint64_t limit, const ByteSink &sink, const Call &call) const
{
    struct stat facts = {};
    if (fstat(located.get(), &facts) != 0)
        return noSuchFile(file);
    if (!S_ISREG(facts.st_mode))
        return notARegularFile(file, fileTypeOf(facts.st_mode));
    const Descriptor opened(openat(m_descriptors.get(), std::to_string(located.get()).c_str(), O_RDONLY | O_CLOEXEC));
    if (!opened)
        return failSystem("Could not read " + printable(file), errno);

    std::array<char, 64 * kibibyte> buffer;
    for (std::uint64_t sent = 0; sent < limit;) {
        SP_TRY(call.check());
        const size_t wanted = std::min<std::uint64_t>(buffer.size(), limit - sent);
        const ssize_t count =
            TEMP_FAILURE_RETRY(pread(opened.get(), buffer.data(), wanted, static_cast<off_t>(offset + sent)));
        if (count < 0)
            return failSystem("Could not read " + printable(file), errno);
        if (count == 0)
            break;
        call.report(sent += count);
        SP_TRY(sink({buffer.data(), static_cast<size_t>(count)}));
        // A short read that ends at the file's size needs no other to confirm the end.
        if (std::cmp_less(count, wanted) && std::cmp_equal(offset + sent, facts.st_size))
            break;
    }
    return {};
}

} // namespace sandpiper
