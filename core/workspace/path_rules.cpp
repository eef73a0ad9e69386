#include "core/workspace/path_rules.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace sandpiper {
namespace {

constexpr std::array<std::string_view, 4> packageFolders = {"node_modules", ".venv", ".tox", ".gradle"};
constexpr std::array<std::string_view, 3> cacheFolders = {".mypy_cache", ".pytest_cache", ".ruff_cache"};

std::string_view lastNameOf(std::string_view folder)
{
    return folder.substr(folder.rfind('/') + 1);
}

} // namespace

std::optional<std::string_view> partInGitFolder(std::string_view lower)
{
    for (size_t at = lower.find(".git"); at != std::string_view::npos; at = lower.find(".git", at + 1)) {
        const std::string_view rest = lower.substr(at + 4);
        if ((at == 0 || lower[at - 1] == '/') && (rest.empty() || rest.front() == '/'))
            return rest.substr(rest.empty() ? 0 : 1);
    }
    return std::nullopt;
}

bool isInGitFolder(std::string_view file)
{
    const bool hasHiddenName = file.starts_with('.') || contains(file, "/.");
    return hasHiddenName && partInGitFolder(lowercase(file)).has_value();
}

bool holdsDependencies(std::string_view folder)
{
    return (holdsRunnableCode(folder) || std::ranges::count(cacheFolders, lastNameOf(folder)) > 0)
           && !isInGitFolder(folder);
}

bool holdsPackages(std::string_view folder)
{
    return std::ranges::count(packageFolders, lastNameOf(folder)) > 0;
}

bool holdsRunnableCode(std::string_view folder)
{
    return holdsPackages(folder) || lastNameOf(folder) == "__pycache__";
}

std::vector<std::string> bulkyFolders()
{
    std::vector<std::string> names(packageFolders.begin(), packageFolders.end());
    names.emplace_back(".git");
    return names;
}

bool holdsGitHistory(std::string_view folder)
{
    const std::string lower = lowercase(folder);
    const std::string_view inside = partInGitFolder(lower).value_or("");
    const std::string_view top = inside.substr(0, inside.find('/'));
    if (top.empty() || top == "hooks" || top == "info" || top == "refs" || top == "worktrees")
        return false;
    // A submodule may have any name, even "objects", so there only the shape of an object folder is skipped.
    const bool isAmongObjects = path::name(path::above(inside)) == "objects" && path::name(inside).size() == 2;
    return top != "modules" || isAmongObjects;
}

bool isAmongGitRefs(std::string_view file)
{
    const std::string lower = lowercase(file);
    const std::string_view inside = partInGitFolder(lower).value_or("");
    return inside == "head" || inside == "refs" || inside.starts_with("refs/");
}

bool looksLikeSource(std::string_view file)
{
    static const RE2 ending(
        R"((?is).*\.(c|cc|cpp|cxx|h|hh|hpp|cs|css|scss|dart|ex|exs|go|hs|java|js|jsx|mjs|cjs|kt|lua)"
        R"(|md|ml|php|pl|proto|py|pyi|qml|r|rb|rs|rst|scala|sh|sql|svelte|swift|tf|toml|ts|tsx|vue)"
        R"(|ya?ml|zig))",
        RE2::Latin1);
    return RE2::FullMatch(std::string(file), ending);
}

} // namespace sandpiper
