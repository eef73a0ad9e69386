#include "core/workspace/path_rules.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace sandpiper {
namespace {

struct RiskWords
{
    std::string_view name;
    std::string_view label;
    std::string_view explanation;
};

const RiskWords &wordsFor(Risk risk)
{
    static constexpr std::array<RiskWords, 8> words = {{
        {"git-hook", "git hook", "Git runs hooks when you commit, check out, merge or push."},
        {"git-config", "git config", "Git's configuration can name programs that even “git status” runs."},
        {"ci", "CI", "CI runs this, with its secrets, once it is pushed."},
        {"editor-task", "editor", "An editor or a coding agent may run what this names on opening the folder."},
        {"install-script", "install script", "Installing or building the project runs what this says."},
        {"envrc", "shell setup", "A shell tool such as direnv runs this when you enter the folder."},
        {"executable", "executable", "This is a new program."},
        {"outside-link", "link out", "This link leads out of the workspace: on your computer, to your own files."},
    }};
    return words.at(static_cast<size_t>(risk));
}

using RiskTable = std::unordered_map<std::string_view, Risk>;

RiskTable tableOf(std::initializer_list<std::pair<Risk, std::initializer_list<std::string_view>>> groups)
{
    RiskTable table;
    for (const auto &[risk, names] : groups) {
        for (const std::string_view name : names)
            table.emplace(name, risk);
    }
    return table;
}

/// These hold for the folder and all in it, at any depth.
const RiskTable &riskyFolders()
{
    static const RiskTable table = tableOf({
        {Risk::GitHook, {".githooks", ".husky"}},
        {Risk::Ci, {".github", ".gitlab", ".gitea", ".forgejo", ".circleci", ".buildkite", ".woodpecker", ".teamcity"}},
        {Risk::EditorTask,
         {".vscode", ".idea", ".devcontainer", ".zed", ".helix", ".cursor", ".claude", ".codex", ".gemini"}},
        {Risk::InstallScript, {".cargo", ".yarn", ".mvn"}},
        {Risk::ShellSetup, {".mise"}},
    });
    return table;
}

const RiskTable &riskyNames()
{
    static const RiskTable table = tableOf({
        {Risk::GitHook,
         {".pre-commit-config.yaml", "lefthook.yml", "lefthook.yaml", ".lefthook.yml", "lefthook-local.yml"}},
        {Risk::GitConfig, {".gitmodules", ".gitattributes", ".gitconfig", ".lfsconfig"}},
        {Risk::Ci,
         {".gitlab-ci.yml", ".travis.yml", ".drone.yml", ".woodpecker.yml", ".cirrus.yml", "jenkinsfile",
          "azure-pipelines.yml", "bitbucket-pipelines.yml", "appveyor.yml", ".appveyor.yml", "cloudbuild.yaml",
          "buildspec.yml"}},
        {Risk::EditorTask,
         {".devcontainer.json", ".mcp.json", ".exrc", ".nvimrc", ".nvim.lua", ".vimrc", ".dir-locals.el", ".gdbinit"}},
        {Risk::InstallScript, {"package.json",
                               ".npmrc",
                               ".yarnrc",
                               ".yarnrc.yml",
                               ".pnpmfile.cjs",
                               "binding.gyp",
                               "setup.py",
                               "setup.cfg",
                               "pyproject.toml",
                               "sitecustomize.py",
                               "usercustomize.py",
                               "build.rs",
                               "gemfile",
                               "extconf.rb",
                               "composer.json",
                               "build.gradle",
                               "build.gradle.kts",
                               "settings.gradle",
                               "settings.gradle.kts",
                               "gradle-wrapper.properties"}},
        {Risk::ShellSetup,
         {".envrc", "mise.toml", ".mise.toml", ".bashrc", ".bash_profile", ".zshrc", ".zshenv", ".profile"}},
    });
    return table;
}

/// `inside` is what follows ".git/". Submodules and linked work trees repeat the layout further down.
std::optional<Risk> riskInGitFolder(std::string_view inside)
{
    const std::string name = path::name(inside);
    if (contains("/" + std::string(inside) + "/", "/hooks/"))
        return Risk::GitHook;
    const bool configures =
        name == "config" || name == "config.worktree" || name == "commondir" || inside.ends_with("info/attributes");
    return configures ? std::optional(Risk::GitConfig) : std::nullopt;
}

/// What follows the first ".git" in a path in lower case: empty if it ends there, and nothing if it has none.
std::optional<std::string_view> partInGitFolder(std::string_view lower)
{
    for (size_t at = lower.find(".git"); at != std::string_view::npos; at = lower.find(".git", at + 1)) {
        const std::string_view rest = lower.substr(at + 4);
        if ((at == 0 || lower[at - 1] == '/') && (rest.empty() || rest.front() == '/'))
            return rest.substr(rest.empty() ? 0 : 1);
    }
    return std::nullopt;
}

} // namespace

std::string_view nameOf(Risk risk)
{
    return wordsFor(risk).name;
}

std::string_view labelOf(Risk risk)
{
    return wordsFor(risk).label;
}

std::string_view explanationOf(Risk risk)
{
    return wordsFor(risk).explanation;
}

std::optional<Risk> riskOfPath(std::string_view file)
{
    const std::string lower = lowercase(file);
    // A .git that is a file or a link says where the real one is.
    if (const std::optional<std::string_view> inside = partInGitFolder(lower))
        return inside->empty() ? Risk::GitConfig : riskInGitFolder(*inside);

    std::string_view rest = lower;
    while (true) {
        const size_t slash = rest.find('/');
        if (const auto found =
                rest.starts_with('.') ? riskyFolders().find(rest.substr(0, slash)) : riskyFolders().end();
            found != riskyFolders().end())
            return found->second;
        if (slash == std::string_view::npos)
            break;
        rest.remove_prefix(slash + 1);
    }
    if (const auto found = riskyNames().find(rest); found != riskyNames().end())
        return found->second;
    if (rest.ends_with(".code-workspace"))
        return Risk::EditorTask;
    return rest.ends_with(".gemspec") ? std::optional(Risk::InstallScript) : std::nullopt;
}

bool isInGitFolder(std::string_view file)
{
    return contains(file, ".") && partInGitFolder(lowercase(file)).has_value();
}

bool holdsDependencies(std::string_view folder)
{
    static constexpr std::array<std::string_view, 8> names = {
        "node_modules", ".venv", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox", ".gradle"};
    return std::ranges::count(names, path::name(folder)) > 0 && !riskOfPath(folder) && !isInGitFolder(folder);
}

bool holdsGitHistory(std::string_view folder)
{
    const std::string lower = lowercase(folder);
    const std::string_view inside = partInGitFolder(lower).value_or("");
    const std::string_view top = inside.substr(0, inside.find('/'));
    if (top.empty() || top == "hooks" || top == "info" || top == "worktrees")
        return false;
    // A submodule may have any name, even "objects", so there only the shape of an object folder is passed over.
    const bool isAmongObjects = path::name(path::above(inside)) == "objects" && path::name(inside).size() == 2;
    return top != "modules" || isAmongObjects;
}

} // namespace sandpiper
