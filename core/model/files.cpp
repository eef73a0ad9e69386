#include "core/model/files.h"

#include "core/base/text.h"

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

Failure noSuchFile(const std::string &file)
{
    return fail(ErrorKind::NotFound, printable(file) + " does not exist.");
}

Failure notAFolder(const std::string &file)
{
    return fail(ErrorKind::Invalid, printable(file) + " is not a folder.");
}

Failure notARegularFile(const std::string &file, FileType type)
{
    const char *what = type == FileType::Folder ? " is a folder, not a file." : " is a pipe, socket or device.";
    return fail(ErrorKind::Invalid, printable(file) + what);
}

Failure tooManyLinks(const std::string &file)
{
    return fail(ErrorKind::Invalid, printable(file) + " is a link that leads round in a circle.");
}

Failure leadsOutOfWorkspace(const std::string &file)
{
    return fail(ErrorKind::Denied, printable(file) + " is outside the workspace, or a link that leads out of it.");
}

} // namespace sandpiper
