#include "core/base/system/disk.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <array>
#include <cstdio>
#include <dirent.h>
#include <fcntl.h>
#include <filesystem>
#include <memory>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper {
namespace {

/// Deletes what it can in `folder`, and moves folders that are not empty into `top`, so that no depth of nesting
/// needs more than two descriptors. Returns whether there was anything.
Result<bool> flattenInto(const Descriptor &top, const Descriptor &folder)
{
    const std::vector<std::string> names = SP_TRY(namesIn(folder, SIZE_MAX));
    for (const std::string &name : names) {
        if (unlinkat(folder.get(), name.c_str(), 0) == 0 || errno == ENOENT)
            continue;
        if (errno != EISDIR)
            return failSystem("Could not delete " + printable(name), errno);
        const Descriptor child(openat(folder.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        chmod(child.procPath().c_str(), 0700);

        if (&folder == &top) {
            SP_TRY(flattenInto(top, child));
            if (unlinkat(top.get(), name.c_str(), AT_REMOVEDIR) != 0)
                return failSystem("Could not delete " + printable(name), errno);
        } else if (renameat(folder.get(), name.c_str(), top.get(), randomHex(24).c_str()) != 0) {
            return failSystem("Could not delete " + printable(name), errno);
        }
    }
    return !names.empty();
}

} // namespace

Result<void> makePrivateFolder(const std::string &folder)
{
    if (!fileExists(path::parent(folder)))
        SP_TRY(makePrivateFolder(path::parent(folder)));
    if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST)
        return failSystem("Could not make the folder " + printable(folder), errno);
    return {};
}

Result<Descriptor> openFolder(const std::string &folder)
{
    Descriptor opened(::open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!opened)
        return failSystem("Could not open the folder " + printable(folder), errno);
    return opened;
}

Result<std::vector<std::string>> namesIn(const Descriptor &folder, size_t limit)
{
    const auto closeStream = [](DIR *opened) { closedir(opened); };
    const std::unique_ptr<DIR, decltype(closeStream)> stream(opendir(folder.procPath().c_str()));
    if (!stream)
        return failSystem("Could not read the folder", errno);

    std::vector<std::string> names;
    while (names.size() < limit) {
        errno = 0;
        const dirent *entry = readdir(stream.get());
        if (!entry && errno != 0)
            return failSystem("Could not read the folder", errno);
        if (!entry)
            break;
        if (path::isPlainName(entry->d_name))
            names.emplace_back(entry->d_name);
    }
    return names;
}

Result<std::vector<std::string>> namesIn(const std::string &folder, size_t limit)
{
    return namesIn(SP_TRY(openFolder(folder)), limit);
}

Result<std::string> realPath(const std::string &file)
{
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(file, error);
    if (error)
        return failSystem("Could not find " + printable(file), error.value());
    return real.string();
}

bool fileExists(const std::string &file)
{
    return access(file.c_str(), F_OK) == 0;
}

Result<std::string> readFile(const std::string &file, size_t limit)
{
    const Descriptor opened(::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (!opened)
        return failSystem("Could not open " + printable(file), errno);

    std::string contents;
    if (struct stat facts = {}; fstat(opened.get(), &facts) == 0)
        contents.reserve(std::min<size_t>(facts.st_size, limit));
    std::array<char, 16 * kibibyte> buffer;
    while (contents.size() <= limit) {
        const ssize_t count = ::read(opened.get(), buffer.data(), buffer.size());
        if (count < 0)
            return failSystem("Could not read " + printable(file), errno);
        if (count == 0)
            return contents;
        contents.append(buffer.data(), count);
    }
    return fail(ErrorKind::TooLarge, printable(file) + " is larger than the limit of " + formatSize(limit) + ".");
}

Result<void> removeTree(const std::string &folder)
{
    const Descriptor top(::open(folder.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!top && errno == ENOENT)
        return {};
    if (!top)
        return failSystem("Could not delete " + printable(folder), errno);

    chmod(top.procPath().c_str(), 0700);
    for (bool more = true; more;)
        more = SP_TRY(flattenInto(top, top));
    if (rmdir(folder.c_str()) != 0)
        return failSystem("Could not delete " + printable(folder), errno);
    return {};
}

Result<ScratchFolder> ScratchFolder::make()
{
    std::error_code unusable;
    const std::string shared = std::filesystem::temp_directory_path(unusable);
    return makeIn(unusable ? "/tmp" : shared);
}

Result<ScratchFolder> ScratchFolder::makeIn(const std::string &parent)
{
    std::string location = path::join(parent, "sandpiper-XXXXXX");
    if (!mkdtemp(location.data()))
        return failSystem("Could not make a folder in " + printable(parent), errno);
    return ScratchFolder(std::move(location));
}

ScratchFolder::ScratchFolder(std::string location)
    : m_location(std::move(location))
{}

ScratchFolder::ScratchFolder(ScratchFolder &&other) noexcept
    : m_location(std::exchange(other.m_location, {}))
{}

ScratchFolder::~ScratchFolder()
{
    if (!m_location.empty())
        ignoreFailure(removeTree(m_location));
}

std::string ScratchFolder::file(std::string_view name) const
{
    return path::join(m_location, name);
}

namespace {

Result<Descriptor> openAndLock(const std::string &file, int flags, const Call &call)
{
    Descriptor lock(::open(file.c_str(), flags | O_CLOEXEC, 0600));
    if (!lock)
        return failSystem("Could not open " + printable(file), errno);
    while (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK && errno != EINTR)
            return failSystem("Could not lock " + printable(file), errno);
        SP_TRY(call.check());
        sleepFor(5ms, call.stop);
    }
    return lock;
}

} // namespace

std::optional<std::uint64_t> copyFileBetween(const Descriptor &folder, const Descriptor &newFolder,
                                             const std::string &name)
{
    const Descriptor source(openat(folder.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat facts = {};
    if (!source || fstat(source.get(), &facts) != 0)
        return std::nullopt;
    const Descriptor target(
        openat(newFolder.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, facts.st_mode & 0777));
    if (!target)
        return std::nullopt;
    for (off_t left = facts.st_size, count = 1; left > 0 && count > 0; left -= count) {
        // The first call shares the blocks where the file system can. Only the second works between file systems.
        count = copy_file_range(source.get(), nullptr, target.get(), nullptr, left, 0);
        if (count < 0)
            count = sendfile(target.get(), source.get(), nullptr, left);
        if (count < 0)
            return std::nullopt;
    }
    futimens(target.get(), std::array{facts.st_atim, facts.st_mtim}.data());
    return facts.st_size;
}

bool renameUnlessTaken(const Descriptor &folder, const std::string &name, const Descriptor &newFolder,
                       const std::string &newName)
{
    if (renameat2(folder.get(), name.c_str(), newFolder.get(), newName.c_str(), RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EINVAL)
        return false;
    if (faccessat(newFolder.get(), newName.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) != 0)
        return renameat(folder.get(), name.c_str(), newFolder.get(), newName.c_str()) == 0;
    errno = EEXIST;
    return false;
}

Result<Descriptor> lockFile(const std::string &file, const Call &call)
{
    return openAndLock(file, O_RDWR | O_CREAT, call);
}

Result<Descriptor> lockFolder(const std::string &folder, const Call &call)
{
    return openAndLock(folder, O_RDONLY | O_DIRECTORY, call);
}

Result<AtomicFile> AtomicFile::create(Descriptor folder, std::string name, mode_t mode)
{
    std::string hiddenName = ".sandpiper-" + randomHex(12);
    Descriptor file(openat(folder.get(), hiddenName.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!file)
        return failSystem("Could not write " + printable(name), errno);
    return AtomicFile(std::move(folder), std::move(file), std::move(name), std::move(hiddenName));
}

Result<AtomicFile> AtomicFile::create(const std::string &file, mode_t mode)
{
    Descriptor folder = SP_TRY(openFolder(contains(file, "/") ? path::parent(file) : "."));
    return create(std::move(folder), path::name(file), mode);
}

AtomicFile::AtomicFile(Descriptor folder, Descriptor file, std::string name, std::string hiddenName)
    : m_folder(std::move(folder))
    , m_file(std::move(file))
    , m_name(std::move(name))
    , m_hiddenName(std::move(hiddenName))
{}

AtomicFile::~AtomicFile()
{
    if (m_file)
        unlinkat(m_folder.get(), m_hiddenName.c_str(), 0);
}

Result<void> AtomicFile::write(std::string_view bytes)
{
    return writeAll(m_file.get(), bytes, {});
}

Result<void> AtomicFile::commit(Existing existing, Flush flush)
{
    if (flush == Flush::Yes && TEMP_FAILURE_RETRY(fdatasync(m_file.get())) != 0)
        return failSystem("Could not write " + printable(m_name), errno);

    const bool renamed = existing == Existing::Refuse
                             ? renameUnlessTaken(m_folder, m_hiddenName, m_folder, m_name)
                             : renameat(m_folder.get(), m_hiddenName.c_str(), m_folder.get(), m_name.c_str()) == 0;
    if (!renamed)
        return failSystem("Could not write " + printable(m_name), errno);
    m_file.close();
    return {};
}

std::uint64_t diskUsedBy(const std::string &folder)
{
    constexpr std::uint64_t blockSize = 512;
    std::uint64_t used = 0;
    std::error_code ended;
    constexpr auto options = std::filesystem::directory_options::skip_permission_denied;
    for (std::filesystem::recursive_directory_iterator next(folder, options, ended); !ended && next != end(next);
         next.increment(ended)) {
        struct stat facts = {};
        if (lstat(next->path().c_str(), &facts) == 0)
            used += facts.st_blocks * blockSize;
    }
    return used;
}

Result<void> savePrivateFile(const std::string &file, std::string_view contents)
{
    SP_TRY(makePrivateFolder(path::parent(file)));
    AtomicFile saved = SP_TRY(AtomicFile::create(realPath(file).value_or(file), 0600));
    SP_TRY(saved.write(contents));
    return saved.commit(AtomicFile::Existing::Replace);
}

} // namespace sandpiper
