#include "core/review/lock_files.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/review/first_names.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

namespace sandpiper {
namespace {

/// Returns a pattern that captures a package's name and its version, or null for a file of another kind.
const RE2 *packagePatternOf(const std::string &file)
{
    static const RE2 npm(R"re("(?:[^"]*node_modules/)?([^"]+)": \{\s*"version": "([^"]+)")re", RE2::Latin1);
    static const RE2 toml(R"re(name = "([^"]+)"\s+version = "([^"]+)")re", RE2::Latin1);
    static const RE2 yarn(R"re((?m)^"?(@?[^@\s"]+)@.*:\s+version:? "?([^"\s]+))re", RE2::Latin1);
    static const RE2 pnpm(R"re((?m)^  '?/?(@?[^@\s']+)@(\d[^:('\s]*))re", RE2::Latin1);
    static const RE2 go(R"re((?m)^(\S+) (v[^\s/]+))re", RE2::Latin1);
    static const RE2 gems(R"re((?m)^    (\S+) \((\S+)\))re", RE2::Latin1);
    static const RE2 composer(R"re("name": "([^"]+)",\s*"version": "([^"]+)")re", RE2::Latin1);
    static const std::map<std::string, const RE2 *> byName = {
        {"package-lock.json", &npm}, {"npm-shrinkwrap.json", &npm}, {"yarn.lock", &yarn},
        {"pnpm-lock.yaml", &pnpm},   {"cargo.lock", &toml},         {"poetry.lock", &toml},
        {"uv.lock", &toml},          {"pdm.lock", &toml},           {"go.sum", &go},
        {"gemfile.lock", &gems},     {"composer.lock", &composer}};
    const auto found = byName.find(lowercase(path::name(file)));
    return found == byName.end() ? nullptr : found->second;
}

/// Returns all that the pattern's second group captures, by what its first does.
std::map<std::string, std::set<std::string>> capturesIn(std::string_view text, const RE2 &pattern)
{
    std::map<std::string, std::set<std::string>> found;
    re2::StringPiece rest(text.data(), text.size());
    for (std::string first, second; RE2::FindAndConsume(&rest, pattern, &first, &second);)
        found[first].insert(second);
    return found;
}

std::string versionsText(const std::set<std::string> &versions)
{
    return joined({versions.begin(), versions.end()}, " and ");
}

} // namespace

std::string PackageChanges::text() const
{
    std::vector<std::string> sentences;
    for (const auto &[verb, names] : {std::pair("Adds", &added), {"Updates", &updated}, {"Removes", &removed}}) {
        if (!names->empty())
            sentences.push_back(fmt::format("{} {}: {}.", verb, counted(names->size(), "package"), firstNames(*names)));
    }
    if (sentences.empty())
        sentences.emplace_back("It names the same packages and versions.");
    if (!newSources.empty())
        sentences.push_back("New addresses: " + firstNames(newSources) + ".");
    return joined(sentences, " ");
}

bool isLockFile(const std::string &file)
{
    return packagePatternOf(file) != nullptr;
}

std::optional<PackageChanges> packageChangesIn(const std::string &file, std::string_view before, std::string_view after)
{
    const RE2 *pattern = packagePatternOf(file);
    if (!pattern)
        return std::nullopt;
    const auto older = capturesIn(before, *pattern);
    const auto newer = capturesIn(after, *pattern);
    if (older.empty() && newer.empty())
        return std::nullopt;
    PackageChanges changes;
    for (const auto &[name, versions] : newer) {
        if (!older.contains(name))
            changes.added.push_back(name + " " + versionsText(versions));
        else if (older.at(name) != versions)
            changes.updated.push_back(name + " " + versionsText(older.at(name)) + " → " + versionsText(versions));
    }
    for (const auto &[name, versions] : older) {
        if (!newer.contains(name))
            changes.removed.push_back(name);
    }
    static const RE2 address(R"(://([\w.@:-]+)(/))", RE2::Latin1);
    const auto known = capturesIn(before, address);
    for (const auto &[host, slashes] : capturesIn(after, address)) {
        if (!known.contains(host))
            changes.newSources.push_back(host);
    }
    return changes;
}

} // namespace sandpiper
