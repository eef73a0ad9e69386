#include "core/git/ignore_rules.h"

#include "core/base/path.h"
#include "core/base/system/environment.h"
#include "core/git/git_folder.h"
#include "core/git/libgit2.h"

namespace sandpiper {

IgnoreRules::IgnoreRules(RulesRepository rules)
    : m_rules(std::move(rules))
{}

Result<IgnoreRules> IgnoreRules::from(const std::map<std::string, std::string> &ignoreFiles)
{
    return IgnoreRules(SP_TRY(RulesRepository::with(ignoreFiles)));
}

Result<IgnoreRules> IgnoreRules::of(const std::string &workTree, const std::string &commonFolder,
                                    const GitSettings &settings)
{
    const std::string named = Environment::ofThisProcess().expandHome(valueOf(settings, "core.excludesfile"));
    std::string excluded;
    for (const std::string &file : {path::resolve(workTree, named), commonFolder + "/info/exclude"})
        excluded += readFile(file, maxGitRecordBytes).value_or("") + "\n";
    IgnoreRules rules = SP_TRY(from({{".git/info/exclude", excluded}}));
    if (git_repository_set_workdir(rules.m_rules.repository.get(), workTree.c_str(), 0) != 0)
        return failLibgit2(ErrorKind::Failed, "The ignore rules could not be read.");
    return rules;
}

Result<bool> IgnoreRules::ignores(const std::string &file) const
{
    int isIgnored = 0;
    if (git_ignore_path_is_ignored(&isIgnored, m_rules.repository.get(), file.c_str()) != 0)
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
