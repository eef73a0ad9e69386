#include "core/git/ignore_rules.h"

#include "core/base/system/disk.h"
#include "core/git/libgit2.h"

namespace sandpiper {

Result<std::set<std::string>> ignoredAmong(const std::vector<std::string> &files,
                                           const std::map<std::string, std::string> &ignoreFiles)
{
    // libgit2 applies ignore rules only within a repository, so an empty one is made to hold them.
    const ScratchFolder scratch = SP_TRY(ScratchFolder::make());
    const auto repository = makeLibgit2(git_repository_init, git_repository_free, scratch.file("tree").c_str(), 0U);
    if (!repository)
        return failLibgit2(ErrorKind::Failed, "The ignore rules could not be read.");
    for (const auto &[file, rules] : ignoreFiles)
        SP_TRY(savePrivateFile(scratch.file("tree/" + file), rules));

    std::set<std::string> ignored;
    for (const std::string &file : files) {
        int isIgnored = 0;
        if (git_ignore_path_is_ignored(&isIgnored, repository.get(), file.c_str()) != 0)
            return failLibgit2(ErrorKind::Failed, "The ignore rules could not be applied.");
        if (isIgnored != 0)
            ignored.insert(file);
    }
    return ignored;
}

} // namespace sandpiper
