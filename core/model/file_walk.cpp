// What Files does by itself, with one call for each folder or file.

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/files.h"

#include <algorithm>

namespace sandpiper {
namespace {

Result<void> walkListing(Files &files, const std::string &folder, Listing listing, const TreeVisitor &visitor,
                         size_t depth, const Call &call)
{
    if (listing.truncated)
        visitor.missed({}, {ErrorKind::TooLarge, "Only " + counted(listing.entries.size(), "item") + " were listed."});
    std::ranges::sort(listing.entries, {}, &FileEntry::name);
    for (const FileEntry &entry : listing.entries) {
        SP_TRY(call.check());
        const std::string file = path::join(folder, entry.name);
        const auto read = [&](std::uint64_t limit, const ByteSink &sink) {
            return files.read(file, limit, sink, call);
        };
        SP_TRY(visitor.visit(entry.name, entry, read));
        if (entry.type != FileType::Folder || !visitor.enters(entry.name))
            continue;

        if (file == "/dev" || file == "/proc" || file == "/sys") {
            visitor.missed(entry.name, {ErrorKind::Unsupported, "It holds the kernel's own files."});
            continue;
        }
        Result<Listing> inner = depth < deepestFolder ? files.list(file, call) : tooDeep();
        if (inner)
            SP_TRY(walkListing(files, file, std::move(*inner), visitor.below(entry.name), depth + 1, call));
        else
            SP_TRY(visitor.passOver(entry.name, inner.error()));
    }
    return {};
}

} // namespace

TreeVisitor TreeVisitor::below(const std::string &folder) const
{
    return {
        .visit = [this, folder](const std::string &file, const FileEntry &entry,
                                const Reader &read) { return visit(path::below(folder, file), entry, read); },
        .enters = [this, folder](const std::string &inner) { return enters(path::below(folder, inner)); },
        .missed = [this, folder](const std::string &file, const Error &why) { missed(path::below(folder, file), why); },
    };
}

Result<void> TreeVisitor::passOver(const std::string &file, const Error &why) const
{
    if (!concernsOneFile(why))
        return Failure(why);
    missed(file, why);
    return {};
}

Result<void> Files::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    const Call quietly = call.quietly();
    return walkListing(*this, root, SP_TRY(list(root, quietly)), visitor, 1, quietly);
}

Result<void> Files::removeOneByOne(const std::string &file, const Call &call)
{
    // What has been removed no longer counts against the limit of a listing, so this ends.
    std::vector<std::string> pending = {file};
    while (!pending.empty()) {
        const Result<void> removed = edit({FileEdit::Remove, pending.back()}, call);
        if (removed) {
            pending.pop_back();
            continue;
        }
        if (!failedWith(removed, ErrorKind::Exists))
            return Failure(removed.error());
        const std::string folder = pending.back();
        const Listing listing = SP_TRY(list(folder, call));
        if (listing.entries.empty())
            return Failure(removed.error());
        for (const FileEntry &entry : listing.entries)
            pending.push_back(path::join(folder, entry.name));
    }
    return {};
}

} // namespace sandpiper
