#include "core/model/batch_run.h"

#include "core/base/path.h"

#include <algorithm>

namespace sandpiper {
namespace {

/// Returns whether the folder is new.
Result<bool> makeFolderUnlessThere(Files &files, const std::string &folder, const Call &call)
{
    const Result<void> made = files.edit({FileEdit::MakeFolder, folder}, call);
    if (!failedWith(made, ErrorKind::Exists))
        return made.map([] { return true; });
    if (SP_TRY(files.stat(folder, call)).type != FileType::Folder)
        return notAFolder(folder);
    return false;
}

} // namespace

BatchRun::BatchRun(std::string folder, FileBatch batch, const Call &terms)
    : root(std::move(folder))
    , left(std::move(batch))
    , call(terms.quietly())
    , m_report(std::bind_front(&Call::report, terms))
{}

Result<void> BatchRun::fail(const std::string &file, Error why)
{
    if (!concernsOneFile(why))
        return Failure(std::move(why));
    m_failures.emplace(file, std::move(why));
    return {};
}

Result<std::optional<BatchRun::LoadedFile>> BatchRun::load(const FileBatch::Item &item) const
{
    SP_TRY(call.check());
    const Result<Content> content = left.open(item);
    if (!content && !concernsOneFile(content.error()))
        return Failure(content.error());
    if (!content || content->size > maxBulkFileSize)
        return std::nullopt;
    Result<std::string> bytes = content->bytes();
    return bytes ? std::optional(LoadedFile{std::move(*bytes), content->executable}) : std::nullopt;
}

Call BatchRun::sending(std::uint64_t contents, std::uint64_t total)
{
    const double share = static_cast<double>(contents) / static_cast<double>(std::max<std::uint64_t>(total, 1));
    Call counting = call;
    counting.progress = [this, earlier = m_sent, share](std::uint64_t bytes) {
        m_report(m_sent = earlier + static_cast<std::uint64_t>(share * static_cast<double>(bytes)));
    };
    return counting;
}

Result<bool> BatchRun::makeRoot(Files &files) const
{
    const Result<FileEntry> there = files.stat(root, call);
    if (failedWith(there, ErrorKind::NotFound))
        return makeFolderUnlessThere(files, root, call);
    if (SP_TRY(there).type != FileType::Folder)
        return notAFolder(root);
    return false;
}

Result<BatchFailures> BatchRun::finishOneByOne(Files &files)
{
    if ((!hasRoot || !left.isEmpty()) && SP_TRY(makeRoot(files)))
        m_newFolders.insert("");
    for (const std::string &file : left.removals) {
        const Result<void> removed = files.edit({FileEdit::Remove, path::join(root, file)}, call);
        if (!removed && !failedWith(removed, ErrorKind::NotFound))
            SP_TRY(fail(file, removed.error()));
    }
    for (const FileBatch::Item &item : left.items) {
        if (const Result<void> made = hasFailed(item.file) ? Result<void>() : make(files, item); !made)
            SP_TRY(fail(item.file, made.error()));
    }
    for (const auto &[file, permissions] : left.modes) {
        const FileEdit change{FileEdit::SetMode, path::join(root, file), {}, permissions};
        if (const Result<void> set = hasFailed(file) ? Result<void>() : files.edit(change, call); !set)
            SP_TRY(fail(file, set.error()));
    }
    return std::move(m_failures);
}

Result<void> BatchRun::make(Files &files, const FileBatch::Item &item)
{
    SP_TRY(call.check());
    // What could not be made into a folder may be a link, through which a write would land elsewhere.
    if (hasFailed(path::above(item.file)))
        return sandpiper::fail(ErrorKind::Failed, "Its folder could not be made.");
    if (item.type == FileType::Link)
        return files.edit({FileEdit::MakeLink, path::join(root, item.file), item.target}, call);
    if (item.type != FileType::Folder)
        return writeFile(files, item);
    if (SP_TRY(makeFolderUnlessThere(files, path::join(root, item.file), call)))
        m_newFolders.insert(item.file);
    return {};
}

Result<void> BatchRun::writeFile(Files &files, const FileBatch::Item &item)
{
    const std::string file = path::join(root, item.file);
    const Content content = SP_TRY(left.open(item));
    // Nothing can clash in a folder that has just been made, which spares a question for each file.
    if (!left.replacesFiles && !m_newFolders.contains(path::above(item.file)) && !m_freeNames.contains(item.file)) {
        if (const Result<FileEntry> there = files.stat(file, call); !failedWith(there, ErrorKind::NotFound))
            return there ? alreadyExists(file) : Failure(there.error());
    }
    SP_TRY(files.write(file, content, sending(content.size, content.size)));
    return item.permissions ? files.edit({FileEdit::SetMode, file, {}, *item.permissions}, call) : Result<void>();
}

} // namespace sandpiper
