#pragma once

#include "core/git/git_settings.h"
#include "core/git/rules_repository.h"

#include <map>
#include <set>

namespace sandpiper {

/// Decides what git would ignore, the user's own global rules included. One thread owns it.
class IgnoreRules
{
public:
    /// Takes the text of each .gitignore and of .git/info/exclude, by its path.
    [[nodiscard]] static Result<IgnoreRules> from(const std::map<std::string, std::string> &ignoreFiles);

    /// Takes the rules of a folder on this computer. It need not be a repository, so `commonFolder` need not exist.
    [[nodiscard]] static Result<IgnoreRules> of(const std::string &workTree, const std::string &commonFolder,
                                                const GitSettings &settings);

    /// A folder's path ends in a slash.
    [[nodiscard]] Result<bool> ignores(const std::string &file) const;

private:
    explicit IgnoreRules(RulesRepository rules);

    RulesRepository m_rules;
};

/// Returns those of `files` that git would ignore. See IgnoreRules::from().
[[nodiscard]] Result<std::set<std::string>> ignoredAmong(const std::vector<std::string> &files,
                                                         const std::map<std::string, std::string> &ignoreFiles);

} // namespace sandpiper
