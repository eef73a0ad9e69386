#include "core/git/ignore_rules.h"

#include "core/base/path.h"
#include "core/base/system/environment.h"
#include "core/git/git_folder.h"
#include "core/git/libgit2.h"

namespace sandpiper {

IgnoreRules::IgnoreRules(ScratchFolder scratch, std::shared_ptr<git_repository> repository)
    : m_scratch(std::move(scratch))
    , m_repository(std::move(repository))
{}

Result<IgnoreRules> IgnoreRules::from(const std::map<std::string, std::string> &ignoreFiles)
{
    // libgit2 applies ignore rules only within a repository, so an empty one is made to hold them.
    ScratchFolder scratch = SP_TRY(ScratchFolder::make());
    auto repository = makeLibgit2(git_repository_init, git_repository_free, scratch.file("tree").c_str(), 0U);
    if (!repository)
        return failLibgit2(ErrorKind::Failed, "The ignore rules could not be read.");
    for (const auto &[file, rules] : ignoreFiles)
        SP_TRY(savePrivateFile(scratch.file("tree/" + file), rules));
    return IgnoreRules(std::move(scratch), std::move(repository));
}

Result<IgnoreRules> IgnoreRules::of(const std::string &workTree, const std::string &commonFolder,
                                    const GitSettings &settings)
{
    const std::string named = Environment::ofThisProcess().expandHome(valueOf(settings, "core.excludesfile"));
    std::string excluded;
    for (const std::string &file : {path::resolve(workTree, named), commonFolder + "/info/exclude"})
        excluded += readFile(file, maxGitRecordBytes).value_or("") + "\n";
    IgnoreRules rules = SP_TRY(from({{".git/info/exclude", excluded}}));
    if (git_repository_set_workdir(rules.m_repository.get(), workTree.c_str(), 0) != 0)
        return failLibgit2(ErrorKind::Failed, "The ignore rules could not be read.");
    return rules;
}

Result<bool> IgnoreRules::ignores(const std::string &file) const
{
    int isIgnored = 0;
    if (git_ignore_path_is_ignored(&isIgnored, m_repository.get(), file.c_str()) != 0)
        return failLibgit2(ErrorKind::Failed, "The ignore rules could not be applied.");
    return isIgnored != 0;
}

Result<std::set<std::string>> ignoredAmong(const std::vector<std::string> &files,
                                           const std::map<std::string, std::string> &ignoreFiles)
{
    const IgnoreRules rules = SP_TRY(IgnoreRules::from(ignoreFiles));
    std::set<std::string> ignored;
    for (const std::string &file : files) {
        if (SP_TRY(rules.ignores(file)))
            ignored.insert(file);
    }
    return ignored;
}

} // namespace sandpiper
