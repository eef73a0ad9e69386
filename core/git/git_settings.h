#pragma once

#include "core/base/result.h"

#include <string_view>
#include <vector>

/// Git's configuration and index as values. Nothing that they name is ever run.
namespace sandpiper {

struct GitSetting
{
    std::string key; ///< As git prints it, such as "core.hookspath" or "remote.origin.url".
    std::string value;
};

/// The settings are in file order, so the last value of a key is the one in force.
using GitSettings = std::vector<GitSetting>;

[[nodiscard]] Result<GitSettings> parseGitSettings(std::string_view text);
[[nodiscard]] Result<std::string> formatGitSettings(const GitSettings &settings);

/// Returns the settings that apply to every repository of this user.
[[nodiscard]] GitSettings globalGitSettings();

/// Returns the key's value, or an empty string if it is not set.
[[nodiscard]] std::string valueOf(const GitSettings &settings, std::string_view key);

/// Returns whether a configuration says no more than cloning, a name, submodules and a sparse checkout would.
[[nodiscard]] bool isPlainGitConfig(std::string_view text);

/// Returns the paths in an index on this computer, which are none if there is no such file.
[[nodiscard]] Result<std::vector<std::string>> pathsInIndex(const std::string &indexFile);

/// Returns the paths at which an index has submodules. Fails on the split and sparse formats, which libgit2 does not
/// read.
[[nodiscard]] Result<std::vector<std::string>> submodulesInIndex(std::string_view index);

} // namespace sandpiper
