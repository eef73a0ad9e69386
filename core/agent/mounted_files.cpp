#include "core/agent/mounted_files.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <algorithm>

namespace sandpiper {
namespace {

/// Rewrites a failure to name the path as the agent knows it.
template <typename T>
Result<T> seenFromOutside(Result<T> result, const MountedFiles::Branch &branch, const std::string &file)
{
    const std::string inner = branch.inside(file);
    if (result || inner == file)
        return result;
    if (result.error().path == inner)
        return Failure(withPath(result.error(), file));
    if (result.error().detail.empty())
        result.error().detail = printable(file) + " is " + printable(inner) + " in the mounted session";
    return result;
}

} // namespace

std::string MountedFiles::Branch::inside(const std::string &file) const
{
    return prefix == root ? file : path::resolve(root, path::relative(path::resolve("/", file), prefix));
}

MountedFiles::MountedFiles(std::shared_ptr<Files> trunk, std::vector<Branch> branches)
    : m_branches(std::move(branches))
{
    m_branches.push_back({"/", std::move(trunk), "/"});
    std::ranges::stable_sort(m_branches, std::greater(), [](const Branch &branch) { return branch.prefix.size(); });
}

const MountedFiles::Branch &MountedFiles::branchOf(const std::string &file) const
{
    const std::string plain = path::resolve("/", file);
    return *std::ranges::find_if(m_branches, [&](const Branch &one) { return path::isWithin(plain, one.prefix); });
}

std::vector<const MountedFiles::Branch *> MountedFiles::branchesBelow(const std::string &folder) const
{
    std::vector<const Branch *> below;
    for (const Branch &branch : m_branches) {
        if (branch.prefix != folder && path::isWithin(branch.prefix, folder))
            below.push_back(&branch);
    }
    return below;
}

Result<Listing> MountedFiles::list(const std::string &folder, const Call &call)
{
    const Branch &branch = branchOf(folder);
    Result<Listing> own = seenFromOutside(branch.files->list(branch.inside(folder), call), branch, folder);
    const std::vector<const Branch *> below = branchesBelow(folder);
    if (below.empty() || (!own && !concernsOneFile(own.error())))
        return own;
    Listing listing = std::move(own).value_or(Listing());
    for (const Branch *mounted : below) {
        const std::string name = split(path::relative(mounted->prefix, folder), '/').front();
        std::erase_if(listing.entries, [&name](const FileEntry &entry) { return entry.name == name; });
        listing.entries.push_back({.name = name, .type = FileType::Folder});
    }
    return listing;
}

Result<FileEntry> MountedFiles::stat(const std::string &file, const Call &call)
{
    const Branch &branch = branchOf(file);
    Result<FileEntry> entry = seenFromOutside(branch.files->stat(branch.inside(file), call), branch, file);
    if (!entry && concernsOneFile(entry.error()) && !branchesBelow(file).empty())
        return FileEntry{.name = path::name(file), .type = FileType::Folder};
    return entry;
}

Result<void> MountedFiles::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    const Branch &branch = branchOf(file);
    return seenFromOutside(branch.files->read(branch.inside(file), limit, sink, call), branch, file);
}

Result<void> MountedFiles::write(const std::string &file, const Content &content, const Call &call)
{
    const Branch &branch = branchOf(file);
    return seenFromOutside(branch.files->write(branch.inside(file), content, call), branch, file);
}

Result<void> MountedFiles::edit(const FileEdit &change, const Call &call)
{
    const Branch &branch = branchOf(change.file);
    FileEdit routed = change;
    routed.file = branch.inside(change.file);
    if (change.kind == FileEdit::Rename && &branchOf(change.other) != &branch)
        return fail(ErrorKind::Unsupported, "A file cannot be moved from one mounted workspace to another.");
    if (change.kind == FileEdit::Rename)
        routed.other = branch.inside(change.other);
    return seenFromOutside(branch.files->edit(routed, call), branch, change.file);
}

Result<void> MountedFiles::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    const auto walkBranch = [&](const Branch &branch, const std::string &top) {
        const TreeVisitor moved = visitor.below(path::relative(top, root));
        const auto isItsOwn = [&](const std::string &file) { return &branchOf(path::join(top, file)) == &branch; };
        TreeVisitor own = moved;
        own.examine = [&](const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &read) {
            return isItsOwn(file) ? moved.prepare(file, entry, read) : Result<TreeVisitor::Report>(reportNothing);
        };
        own.enters = [&](const std::string &folder) { return isItsOwn(folder) && moved.enters(folder); };
        return seenFromOutside(branch.files->walk(branch.inside(top), own, call), branch, top);
    };
    const std::vector<const Branch *> below = branchesBelow(root);
    const Result<void> walked = walkBranch(branchOf(root), root);
    if (!walked && (below.empty() || !concernsOneFile(walked.error())))
        return Failure(walked.error());
    for (const Branch *branch : below) {
        if (visitor.reaches(path::relative(branch->prefix, root)))
            SP_TRY(walkBranch(*branch, branch->prefix));
    }
    return {};
}

Result<std::vector<std::string>> MountedFiles::followLinks(std::vector<std::string> files, const Call &call)
{
    std::vector<std::string> followed(files.size());
    for (const Branch &branch : m_branches) {
        std::vector<size_t> places;
        std::vector<std::string> own;
        for (size_t place = 0; place < files.size(); ++place) {
            if (&branchOf(files[place]) != &branch)
                continue;
            places.push_back(place);
            own.push_back(branch.inside(files[place]));
        }
        if (own.empty())
            continue;
        // The root itself may be reached through a link.
        own.push_back(branch.root);
        own = SP_TRY(branch.files->followLinks(std::move(own), call));
        for (size_t index = 0; index < places.size(); ++index) {
            if (!path::isWithin(own[index], own.back()))
                return leadsOutOfWorkspace(files[places[index]]);
            followed[places[index]] = path::resolve(branch.prefix, path::relative(own[index], own.back()));
        }
    }
    return followed;
}

} // namespace sandpiper
