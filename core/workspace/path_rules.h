#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Classifies paths in a workspace. No file that an agent writes has a say in it.
namespace sandpiper {

/// Returns what follows the first ".git" in a lower-case path. The result is empty if the path ends there, and nullopt
/// if it has no ".git".
[[nodiscard]] std::optional<std::string_view> partInGitFolder(std::string_view lower);

/// Returns whether the path is, or is inside, something named .git.
[[nodiscard]] bool isInGitFolder(std::string_view file);

/// Returns whether a package manager or a tool's cache fills this folder, as with node_modules.
[[nodiscard]] bool holdsDependencies(std::string_view folder);

/// For a dependency folder, returns whether a package manager fills it.
[[nodiscard]] bool holdsPackages(std::string_view folder);

/// For a dependency folder, returns whether anything in it is ever run.
[[nodiscard]] bool holdsRunnableCode(std::string_view folder);

/// Returns the names of .git and of the folders that package managers fill, for TreeVisitor::avoids.
[[nodiscard]] std::vector<std::string> bulkyFolders();

/// Returns whether the folder is a part of .git that holds history, as opposed to one on the way to hooks,
/// configuration or refs.
[[nodiscard]] bool holdsGitHistory(std::string_view folder);

/// Returns whether the path is HEAD or a loose ref of a git folder, or a folder of such refs.
[[nodiscard]] bool isAmongGitRefs(std::string_view file);

/// Returns whether the file's name suggests source code rather than data.
[[nodiscard]] bool looksLikeSource(std::string_view file);

} // namespace sandpiper
