#pragma once

#include <optional>
#include <string_view>

/// What a path in a workspace stands for. No file that an agent writes has a say in it.
namespace sandpiper {

/// What follows the first ".git" in a path in lower case: empty if it ends there, and nothing if it has none.
[[nodiscard]] std::optional<std::string_view> partInGitFolder(std::string_view lower);

/// Whether it is, or is in, something named .git.
[[nodiscard]] bool isInGitFolder(std::string_view file);

/// Whether it is one of those folders, such as node_modules, that a package manager or a tool's cache fills.
[[nodiscard]] bool holdsDependencies(std::string_view folder);

/// Of those folders, whether it is one that a package manager fills.
[[nodiscard]] bool holdsPackages(std::string_view folder);

/// Of those folders, whether anything in it is ever run.
[[nodiscard]] bool holdsRunnableCode(std::string_view folder);

/// Whether it is a part of .git that holds history, as opposed to one on the way to hooks, configuration or refs.
[[nodiscard]] bool holdsGitHistory(std::string_view folder);

/// Whether it is HEAD or a loose ref of a git folder, or a folder of such refs.
[[nodiscard]] bool isAmongGitRefs(std::string_view file);

/// Whether its name is that of source code, as opposed to data.
[[nodiscard]] bool looksLikeSource(std::string_view file);

} // namespace sandpiper
