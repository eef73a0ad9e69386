#include "core/model/tree_visitor.h"

#include "core/base/path.h"
#include "core/model/files.h"

#include <algorithm>
#include <set>

namespace sandpiper {
namespace {

size_t depthOf(std::string_view file)
{
    return file.empty() ? 0 : std::ranges::count(file, '/') + 1;
}

} // namespace

bool TreeScope::reaches(std::string_view file) const
{
    const auto isRelated = [file](const std::string &chosen) {
        return path::isWithin(file, chosen) || path::isWithin(chosen, file);
    };
    return (maxDepth == SIZE_MAX || depthOf(file) <= maxDepth)
           && (paths.empty() || file.empty() || std::ranges::any_of(paths, isRelated));
}

std::optional<std::vector<std::string>> TreeScope::namesIn(std::string_view folder) const
{
    if (paths.empty())
        return std::nullopt;
    std::set<std::string> names;
    for (const std::string &chosen : paths) {
        if (path::isWithin(folder, chosen))
            return std::nullopt;
        if (!folder.empty() && !path::isWithin(chosen, folder))
            continue;
        const std::string rest = folder.empty() ? chosen : path::relative(chosen, folder);
        if (std::string name = rest.substr(0, rest.find('/')); path::isPlainName(name))
            names.insert(std::move(name));
    }
    return std::vector(names.begin(), names.end());
}

TreeScope TreeScope::below(const std::string &folder) const
{
    if (folder.empty())
        return *this;
    TreeScope inner{.maxDepth = maxDepth == SIZE_MAX ? maxDepth : maxDepth - std::min(maxDepth, depthOf(folder))};
    for (const std::string &chosen : namesIn(folder) ? paths : std::vector<std::string>()) {
        if (path::isWithin(chosen, folder))
            inner.paths.push_back(path::relative(chosen, folder));
    }
    return inner;
}

bool TreeVisitor::descends(const std::string &folder) const
{
    return depthOf(folder) < scope.maxDepth && enters(folder);
}

Result<TreeVisitor::Report> TreeVisitor::prepare(const std::string &file, const FileEntry &entry,
                                                 const Reader &read) const
{
    if (examine)
        return examine(file, entry, read);
    return [this, file, entry, read] { return visit(file, entry, read); };
}

Result<void> TreeVisitor::take(const std::string &file, const FileEntry &entry, const Reader &read) const
{
    return examine ? SP_TRY(examine(file, entry, read))() : visit(file, entry, read);
}

TreeVisitor TreeVisitor::below(const std::string &folder) const
{
    return {
        .enters = [this, folder](const std::string &inner) { return enters(path::below(folder, inner)); },
        .missed = [this, folder](const std::string &file, const Error &why) { missed(path::below(folder, file), why); },
        .reads = [this, folder](const std::string &file,
                                const FileEntry &entry) { return reads(path::below(folder, file), entry); },
        .examine = [this, folder](const std::string &file, const FileEntry &entry,
                                  const Reader &read) { return prepare(path::below(folder, file), entry, read); },
        .scope = scope.below(folder),
        .avoids = avoids,
    };
}

Result<void> TreeVisitor::skip(const std::string &file, const Error &why) const
{
    if (!concernsOneFile(why))
        return Failure(why);
    missed(file, why);
    return {};
}

Result<void> reportNothing()
{
    return {};
}

bool readsNothing(const std::string &, const FileEntry &)
{
    return false;
}

TreeVisitor::Report reportAll(std::vector<TreeVisitor::Report> reports)
{
    return [reports = std::move(reports)]() -> Result<void> {
        for (const TreeVisitor::Report &report : reports)
            SP_TRY(report());
        return {};
    };
}

} // namespace sandpiper
