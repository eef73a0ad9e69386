#include "core/workspace/glob.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>

namespace sandpiper {
namespace {

std::string_view withoutAnchor(std::string_view glob)
{
    return glob.substr(glob.starts_with("./") ? 2 : glob.starts_with('/') ? 1 : 0);
}

} // namespace

std::string patternOfGlob(std::string_view glob)
{
    std::string pattern = contains(glob, "/") ? "(?s)" : "(?s)(.*/)?";
    glob = withoutAnchor(glob);
    for (int openChoices = 0; !glob.empty();) {
        size_t taken = 1;
        const size_t setEnd = glob.front() == '[' ? glob.find(']', 2) : std::string_view::npos;
        if (glob.starts_with("**")) {
            taken = glob.starts_with("**/") ? 3 : 2;
            pattern += taken == 3 ? "(.*/)?" : ".*";
        } else if (glob.front() == '*' || glob.front() == '?') {
            pattern += glob.front() == '*' ? "[^/]*" : "[^/]";
        } else if (setEnd != std::string_view::npos) {
            taken = setEnd + 1;
            pattern += glob[1] == '!' ? "[^" + std::string(glob.substr(2, taken - 2)) : glob.substr(0, taken);
        } else if (glob.front() == '{' && contains(glob, "}")) {
            pattern += '(';
            ++openChoices;
        } else if (openChoices > 0 && (glob.front() == ',' || glob.front() == '}')) {
            pattern += glob.front() == ',' ? '|' : ')';
            openChoices -= glob.front() == '}' ? 1 : 0;
        } else {
            taken = glob.front() == '\\' && glob.size() > 1 ? 2 : 1;
            pattern += RE2::QuoteMeta(std::string(1, glob[taken - 1]));
        }
        glob.remove_prefix(taken);
    }
    return pattern;
}

TreeScope scopeOfGlob(std::string_view glob)
{
    if (!contains(glob, "/"))
        return {};
    glob = withoutAnchor(glob);
    TreeScope scope;
    const size_t special = glob.find_first_of("*?[{\\");
    const std::string fixed =
        special == std::string_view::npos ? std::string(glob) : path::above(glob.substr(0, special));
    if (path::staysBelow(fixed))
        scope.paths = {fixed};
    // A set of characters can match a slash.
    if (!contains(glob, "**") && !contains(glob, "["))
        scope.maxDepth = std::ranges::count(glob, '/') + 1;
    return scope;
}

} // namespace sandpiper
