#pragma once

#include <optional>
#include <string_view>

/// What a path in a workspace stands for. The rules are ours alone: no file that an agent writes has a say in them.
namespace sandpiper {

/// How a change could come to run on the computer of whoever opens the workspace.
enum class Risk { GitHook, GitConfig, Ci, EditorTask, InstallScript, ShellSetup, Executable, OutsideLink };

/// As in JSON: "git-hook".
[[nodiscard]] std::string_view nameOf(Risk risk);

/// In two or three words: "git hook".
[[nodiscard]] std::string_view labelOf(Risk risk);

/// When it would run, as a sentence.
[[nodiscard]] std::string_view explanationOf(Risk risk);

/// In any case, because the reviewer's file system may ignore it.
[[nodiscard]] std::optional<Risk> riskOfPath(std::string_view file);

/// Whether it is, or is in, something named .git.
[[nodiscard]] bool isInGitFolder(std::string_view file);

/// Whether it is one of those folders, such as node_modules, that a package manager or a tool's cache fills.
[[nodiscard]] bool holdsDependencies(std::string_view folder);

/// Whether it is a part of .git that holds history, as opposed to one on the way to hooks or configuration.
[[nodiscard]] bool holdsGitHistory(std::string_view folder);

} // namespace sandpiper
