#include "core/workspace/transfer.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <memory>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper {

Result<Content> contentOfFile(const std::string &source)
{
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    const auto file = std::make_shared<Descriptor>(::open(source.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    struct stat facts = {};
    if (!*file || fstat(file->get(), &facts) != 0)
        return failSystem("Could not read " + printable(source), errno);
    if (!S_ISREG(facts.st_mode))
        return notARegularFile(source, fileTypeOf(facts.st_mode));

    const auto readAt = [file, source](std::uint64_t offset, std::span<char> buffer) -> Result<size_t> {
        const ssize_t count = pread(file->get(), buffer.data(), buffer.size(), static_cast<off_t>(offset));
        if (count < 0)
            return failSystem("Could not read " + printable(source), errno);
        return count;
    };
    return Content{static_cast<std::uint64_t>(facts.st_size), (facts.st_mode & S_IXUSR) != 0, readAt};
}

Result<void> saveFile(const std::string &destination, Overwrite overwrite, const ByteProducer &produce)
{
    // /dev/stdout may well lead to a regular file, but it is the link that would be replaced.
    if (realPath(path::parent(destination)) == "/dev")
        return notARegularFile(destination, FileType::Other);
    struct stat existing = {};
    if (stat(destination.c_str(), &existing) == 0) {
        if (!S_ISREG(existing.st_mode))
            return notARegularFile(destination, fileTypeOf(existing.st_mode));
        if (overwrite == Overwrite::No)
            return alreadyExists(destination);
    }

    AtomicFile copy =
        SP_TRY(AtomicFile::create(destination, S_ISREG(existing.st_mode) ? existing.st_mode & 0666 : 0666));
    SP_TRY(produce([&copy](std::string_view bytes) { return copy.write(bytes); }));
    // Waiting for the disk is worth it only where an older file is at stake.
    return copy.commit(overwrite == Overwrite::Yes ? AtomicFile::Existing::Replace : AtomicFile::Existing::Refuse,
                       S_ISREG(existing.st_mode) ? AtomicFile::Flush::Yes : AtomicFile::Flush::No);
}

Result<void> saveText(const std::string &destination, Overwrite overwrite, std::string_view text)
{
    return saveFile(destination, overwrite, [text](const ByteSink &sink) { return sink(text); });
}

Result<void> downloadFile(Files &files, const std::string &file, const std::string &destination, Overwrite overwrite,
                          const Call &call)
{
    return saveFile(destination, overwrite,
                    [&](const ByteSink &sink) { return files.read(file, Files::wholeFile, sink, call); });
}

Result<void> uploadFile(Files &files, const std::string &source, const std::string &destination, Overwrite overwrite,
                        const Call &call)
{
    const Content content = SP_TRY(contentOfFile(source));
    if (overwrite == Overwrite::No) {
        const Result<FileEntry> existing = files.stat(destination, call.quietly());
        if (existing)
            return alreadyExists(destination);
        if (!failedWith(existing, ErrorKind::NotFound))
            return Failure(existing.error());
    }
    return files.write(destination, content, call);
}

} // namespace sandpiper
