#include "core/model/files.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <sys/stat.h>

namespace sandpiper {

FileType fileTypeOf(unsigned mode)
{
    if (S_ISREG(mode))
        return FileType::File;
    if (S_ISDIR(mode))
        return FileType::Folder;
    return S_ISLNK(mode) ? FileType::Link : FileType::Other;
}

bool concernsOneFile(const Error &error)
{
    using enum ErrorKind;
    const ErrorKind kind = error.kind;
    return kind != Cancelled && kind != TimedOut && kind != Unreachable && kind != Conflict && kind != ReadOnly;
}

Result<std::string> readWholeFile(const TreeVisitor::Reader &read, size_t limit)
{
    std::string bytes;
    SP_TRY(read(limit + 1, collectInto(bytes, limit + 1)));
    if (bytes.size() > limit)
        return fail(ErrorKind::TooLarge, "It is larger than " + formatSize(limit) + ".");
    return bytes;
}

Result<std::string> readWholeFile(Files &files, const std::string &file, size_t limit, const Call &call)
{
    const auto read = [&](std::uint64_t most, const ByteSink &sink) { return files.read(file, most, sink, call); };
    return readWholeFile(read, limit);
}

Failure noSuchFile(const std::string &file)
{
    return failOnFile(ErrorKind::NotFound, file, "does not exist.");
}

Failure notAFolder(const std::string &file)
{
    return failOnFile(ErrorKind::Invalid, file, "is not a folder.");
}

Failure notARegularFile(const std::string &file, FileType type)
{
    const char *what = type == FileType::Folder ? "is a folder, not a file." : "is a pipe, socket or device.";
    return failOnFile(ErrorKind::Invalid, file, what);
}

Failure tooManyLinks(const std::string &file)
{
    return failOnFile(ErrorKind::Invalid, file, "is a link that leads round in a circle.");
}

Failure leadsOutOfWorkspace(const std::string &file)
{
    return failOnFile(ErrorKind::Denied, file, "is outside the workspace, or a link that leads out of it.");
}

Failure alreadyExists(const std::string &file)
{
    return failOnFile(ErrorKind::Exists, file, "already exists.");
}

Failure notEmpty(const std::string &folder)
{
    return failOnFile(ErrorKind::Exists, folder, "is not empty.");
}

Failure linkHasNoMode(const std::string &file)
{
    return failOnFile(ErrorKind::Invalid, file, "is a link, which has no mode of its own.");
}

Failure tooDeep()
{
    return fail(ErrorKind::TooLarge, "A path can be at most " + counted(deepestFolder, "folder") + " deep.");
}

} // namespace sandpiper
