#include "core/backends/common/abandoned_folders.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"

#include <sys/stat.h>

namespace sandpiper {

std::vector<Leftover> abandonedFolders(const std::string &parent,
                                       const std::function<bool(const std::string &)> &isUnused,
                                       const std::string &reason, const CleaningRules &rules)
{
    const auto names = namesIn(parent, SIZE_MAX);
    std::vector<Leftover> found;
    for (const std::string &name : names.value_or(std::vector<std::string>())) {
        const std::string folder = path::join(parent, name);
        struct stat facts{};
        if (isUnused(name) && lstat(folder.c_str(), &facts) == 0
            && now() - fromEpochSeconds(facts.st_mtime).value_or(now()) >= rules.grace)
            found.push_back({Leftover::Folder, folder, name, reason, "Only Sandpiper's own files are deleted.",
                             diskUsedBy(folder)});
    }
    return found;
}

} // namespace sandpiper
