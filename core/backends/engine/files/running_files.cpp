#include "core/backends/engine/files/running_files.h"

namespace sandpiper::engine {

RunningFiles::RunningFiles(Files &shell, ArchiveFiles &archive)
    : m_shell(shell)
    , m_archive(archive)
{}

template <typename Work>
std::invoke_result_t<Work, Files &> RunningFiles::preferShell(Work work)
{
    auto outcome = work(m_shell);
    // A conflict means that the container has just stopped or been paused.
    const bool shellCannot = failedWith(outcome, ErrorKind::Unsupported) || failedWith(outcome, ErrorKind::Denied)
                             || failedWith(outcome, ErrorKind::Conflict);
    if (!shellCannot)
        return outcome;
    auto second = work(m_archive);
    return failedWith(second, ErrorKind::Unsupported) && failedWith(outcome, ErrorKind::Denied) ? outcome : second;
}

Result<Listing> RunningFiles::list(const std::string &folder, const Call &call)
{
    return preferShell([&](Files &files) { return files.list(folder, call); });
}

Result<FileEntry> RunningFiles::stat(const std::string &file, const Call &call)
{
    return preferShell([&](Files &files) { return files.stat(file, call); });
}

Result<void> RunningFiles::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    const Result<void> outcome = m_archive.read(file, limit, sink, call);
    return failedWith(outcome, ErrorKind::Unsupported) ? m_shell.read(file, limit, sink, call) : outcome;
}

Result<void> RunningFiles::write(const std::string &file, const Content &content, const Call &call)
{
    return preferShell([&](Files &files) {
        if (&files == &m_shell)
            return m_shell.write(file, content, call);
        return m_archive.writeAs(m_shell.stat(file, call).value_or(FileEntry()).owner, file, content, call);
    });
}

Result<void> RunningFiles::edit(const FileEdit &change, const Call &call)
{
    if (!ArchiveFiles::canMake(change))
        return m_shell.edit(change, call);
    return preferShell([&](Files &files) { return files.edit(change, call); });
}

/// This always uses the archive, though a shell could list without sending contents: an agent can replace `find`.
Result<void> RunningFiles::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    return m_archive.walkWith(&m_shell, root, visitor, call);
}

Result<std::vector<std::string>> RunningFiles::followLinks(std::vector<std::string> files, const Call &call)
{
    return preferShell([&](Files &way) { return way.followLinks(files, call); });
}

} // namespace sandpiper::engine
