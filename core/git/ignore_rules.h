#pragma once

#include "core/base/result.h"

#include <map>
#include <set>
#include <vector>

namespace sandpiper {

/// Returns those of `files` that git would ignore, by the user's own global rules and by `ignoreFiles`: the text of
/// each .gitignore and of .git/info/exclude, by its path. A folder's path ends in a slash.
[[nodiscard]] Result<std::set<std::string>> ignoredAmong(const std::vector<std::string> &files,
                                                         const std::map<std::string, std::string> &ignoreFiles);

} // namespace sandpiper
