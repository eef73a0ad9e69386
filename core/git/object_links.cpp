#include "core/git/object_links.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper {
namespace {

/// The sandbox's user may be another than ours, whatever our umask is.
bool makeReadableFolder(const std::string &folder)
{
    return (mkdir(folder.c_str(), 0755) == 0 || errno == EEXIST) && chmod(folder.c_str(), 0755) == 0;
}

bool hasFileType(const std::string &file, mode_t type)
{
    struct stat facts = {};
    return lstat(file.c_str(), &facts) == 0 && (facts.st_mode & S_IFMT) == type;
}

Result<void> linkEachObject(const std::string &objectsFolder, const std::string &copyFolder, const Call &call)
{
    const auto failure = [&] { return failSystem("Could not link the objects in " + printable(objectsFolder), errno); };
    if (!makeReadableFolder(copyFolder))
        return failure();
    for (const std::string &group : SP_TRY(namesIn(objectsFolder, SIZE_MAX))) {
        SP_TRY(call.check());
        const std::string from = path::join(objectsFolder, group);
        const std::string to = path::join(copyFolder, group);
        if ((group != "pack" && group.size() != 2) || !hasFileType(from, S_IFDIR))
            continue;
        if (!makeReadableFolder(to))
            return failure();
        for (const std::string &name : SP_TRY(namesIn(from, SIZE_MAX))) {
            const std::string file = path::join(from, name);
            if (hasFileType(file, S_IFREG) && link(file.c_str(), path::join(to, name).c_str()) != 0)
                return failure();
        }
    }
    return {};
}

} // namespace

Result<void> linkGitObjects(const std::string &objectsFolder, const std::string &copyFolder, const Call &call)
{
    Result<void> linked = linkEachObject(objectsFolder, copyFolder, call);
    if (!linked)
        ignoreFailure(removeTree(copyFolder));
    return linked;
}

} // namespace sandpiper
