#include "core/model/files.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/batch_run.h"

#include <algorithm>
#include <deque>
#include <map>

namespace sandpiper {
namespace {

Result<void> walkListing(Files &files, const std::string &folder, Listing listing, const TreeVisitor &visitor,
                         size_t depth, const Call &call)
{
    if (listing.truncated)
        visitor.missed({}, listingCutShort(listing.entries.size()));
    std::ranges::sort(listing.entries, {}, &FileEntry::name);
    for (const FileEntry &entry : listing.entries) {
        SP_TRY(call.check());
        if (!visitor.reaches(entry.name))
            continue;
        const std::string file = path::join(folder, entry.name);
        const auto read = [&](std::uint64_t limit, const ByteSink &sink) {
            return files.read(file, limit, sink, call);
        };
        SP_TRY(visitor.take(entry.name, entry, read));
        if (entry.type != FileType::Folder || !visitor.descends(entry.name))
            continue;

        if (holdsKernelFiles(file)) {
            visitor.missed(entry.name, kernelFilesSkipped());
            continue;
        }
        Result<Listing> inner = depth < maxFolderDepth ? files.list(file, call) : tooDeep();
        if (inner)
            SP_TRY(walkListing(files, file, std::move(*inner), visitor.below(entry.name), depth + 1, call));
        else
            SP_TRY(visitor.skip(entry.name, inner.error()));
    }
    return {};
}

} // namespace

bool holdsKernelFiles(std::string_view folder)
{
    return folder == "/dev" || folder == "/proc" || folder == "/sys";
}

bool concernsOneFile(const Error &error)
{
    using enum ErrorKind;
    const ErrorKind kind = error.kind;
    return kind != Cancelled && kind != TimedOut && kind != Unreachable && kind != Conflict && kind != ReadOnly;
}

Result<std::string> readWholeFile(const TreeVisitor::Reader &read, size_t limit)
{
    std::string bytes;
    SP_TRY(read(limit + 1, collectInto(bytes, limit + 1)));
    if (bytes.size() > limit)
        return fail(ErrorKind::TooLarge, "It is larger than " + formatSize(limit) + ".");
    return bytes;
}

Result<std::string> readWholeFile(Files &files, const std::string &file, size_t limit, const Call &call)
{
    const auto read = [&](std::uint64_t maximum, const ByteSink &sink) {
        return files.read(file, maximum, sink, call);
    };
    return readWholeFile(read, limit);
}

Failure noSuchFile(const std::string &file)
{
    return failOnFile(ErrorKind::NotFound, file, "does not exist.");
}

Failure notAFolder(const std::string &file)
{
    return failOnFile(ErrorKind::Invalid, file, "is not a folder.");
}

Failure notARegularFile(const std::string &file, FileType type)
{
    const char *what = type == FileType::Folder ? "is a folder, not a file." : "is a pipe, socket or device.";
    return failOnFile(ErrorKind::Invalid, file, what);
}

Failure tooManyLinks(const std::string &file)
{
    return failOnFile(ErrorKind::Invalid, file, "is a link that forms a loop.");
}

Failure leadsOutOfWorkspace(const std::string &file)
{
    return failOnFile(ErrorKind::Denied, file, "is outside the workspace, or a link that leads out of it.");
}

Failure alreadyExists(const std::string &file)
{
    return failOnFile(ErrorKind::Exists, file, "already exists.");
}

Failure notEmpty(const std::string &folder)
{
    return failOnFile(ErrorKind::Exists, folder, "is not empty.");
}

Failure linkHasNoMode(const std::string &file)
{
    return failOnFile(ErrorKind::Invalid, file, "is a link, which has no mode of its own.");
}

Failure tooDeep()
{
    return fail(ErrorKind::TooLarge, "A path can be at most " + counted(maxFolderDepth, "folder") + " deep.");
}

Error kernelFilesSkipped()
{
    return {ErrorKind::Unsupported, "It holds the kernel's own files."};
}

Error listingCutShort(size_t listed)
{
    return {ErrorKind::TooLarge, "Only " + counted(listed, "item") + " were listed."};
}

Result<Listing> Files::listGradually(const std::string &folder, const EntrySink &, const Call &call)
{
    return list(folder, call);
}

Result<void> Files::readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit, const ByteSink &sink,
                             const Call &call)
{
    return read(file, offset + std::min(limit, wholeFile - offset), sliceInto(sink, offset, limit), call);
}

Result<BatchFailures> Files::apply(const std::string &root, FileBatch batch, const Call &call)
{
    return BatchRun(root, std::move(batch), call).finishOneByOne(*this);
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

Result<std::string> followLinksBy(const LinkReader &targetOf, const std::string &file)
{
    const std::vector<std::string> names = split(file, '/');
    std::deque<std::string> ahead(names.begin(), names.end());
    std::string reached = "/";
    for (int links = 0; !ahead.empty();) {
        const std::string next = path::resolve(reached, ahead.front());
        ahead.pop_front();
        const std::string target = next == "/" ? "" : SP_TRY(targetOf(next));
        if (target.empty()) {
            reached = next;
            continue;
        }
        if (++links > maxLinksFollowed)
            return path::resolve("/", file);
        const std::vector<std::string> route = split(target, '/');
        ahead.insert(ahead.begin(), route.begin(), route.end());
        if (target.starts_with('/'))
            reached = "/";
    }
    return reached;
}

Result<std::vector<std::string>> Files::followLinks(std::vector<std::string> files, const Call &call)
{
    std::map<std::string, Listing> seen;
    const auto targetOf = [&](const std::string &file) -> Result<std::string> {
        const std::string folder = path::parent(file);
        if (!seen.contains(folder)) {
            Result<Listing> listing = list(folder, call);
            if (!listing && !concernsOneFile(listing.error()))
                return Failure(listing.error());
            seen[folder] = std::move(listing).value_or(Listing());
        }
        const Listing &listing = seen[folder];
        const auto found = std::ranges::find(listing.entries, path::name(file), &FileEntry::name);
        if (found == listing.entries.end() && listing.truncated)
            return failOnFile(ErrorKind::TooLarge, folder, "contains too many files to check where its links lead.");
        return found == listing.entries.end() ? "" : found->target;
    };
    for (std::string &file : files)
        file = SP_TRY(followLinksBy(targetOf, file));
    return files;
}

} // namespace sandpiper
