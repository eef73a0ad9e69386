#include "core/model/file_entry.h"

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

} // namespace sandpiper
