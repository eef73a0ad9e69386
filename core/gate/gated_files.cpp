#include "core/gate/gated_files.h"

#include "core/base/path.h"
#include "core/base/text.h"

namespace sandpiper {

GatedFiles::GatedFiles(Files &files, const HostHandle &host, std::string workDir)
    : m_files(files)
    , m_host(host)
    , m_workDir(std::move(workDir))
{}

Result<Listing> GatedFiles::list(const std::string &folder, const Call &call)
{
    return m_files.list(folder, call);
}

Result<FileEntry> GatedFiles::stat(const std::string &file, const Call &call)
{
    return m_files.stat(file, call);
}

Result<void> GatedFiles::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    return m_files.read(file, limit, sink, call);
}

Result<void> GatedFiles::write(const std::string &file, const Content &content, const Call &call)
{
    SP_TRY(m_host.checkWritable());
    return m_files.write(file, content, call);
}

Result<void> GatedFiles::edit(const FileEdit &change, const Call &call)
{
    SP_TRY(m_host.checkWritable());
    const bool takesAway =
        change.kind == FileEdit::Rename || change.kind == FileEdit::Remove || change.kind == FileEdit::RemoveTree;
    if (takesAway)
        SP_TRY(checkRemovable(change.file));
    if (path::isWithin(m_workDir, change.file) && change.kind == FileEdit::MakeFolder)
        return alreadyExists(change.file);
    if (change.kind == FileEdit::Rename && change.other != change.file && path::isWithin(change.other, change.file))
        return fail(ErrorKind::Invalid, "A folder cannot be moved into itself.");
    return m_files.edit(change, call);
}

Result<BatchFailures> GatedFiles::apply(const std::string &root, FileBatch batch, const Call &call)
{
    SP_TRY(m_host.checkWritable());
    for (const std::string &file : batch.removals)
        SP_TRY(checkRemovable(path::join(root, file)));
    batch.open = [this, open = std::move(batch.open)](const FileBatch::Item &item) {
        return m_host.checkWritable().and_then([&] { return open(item); });
    };
    return m_files.apply(root, std::move(batch), call);
}

Result<void> GatedFiles::checkRemovable(const std::string &file) const
{
    if (path::isWithin(m_workDir, file))
        return fail(ErrorKind::Denied, printable(file) + " is or contains the session's work directory.");
    return {};
}

} // namespace sandpiper
