#include "core/git/rules_repository.h"

#include "core/git/libgit2.h"

namespace sandpiper {

Result<RulesRepository> RulesRepository::with(const std::map<std::string, std::string> &files)
{
    ScratchFolder scratch = SP_TRY(ScratchFolder::make());
    auto repository = makeLibgit2(git_repository_init, git_repository_free, scratch.file("tree").c_str(), 0U);
    if (!repository)
        return failLibgit2(ErrorKind::Failed, "Git's rules for these files could not be read.");
    for (const auto &[file, rules] : files)
        SP_TRY(savePrivateFile(scratch.file("tree/" + file), rules));
    return RulesRepository{std::move(scratch), std::move(repository)};
}

} // namespace sandpiper
