#include "core/backends/engine/files/running_files.h"

#include "core/backends/engine/files/archive_batch.h"
#include "core/backends/engine/files/container_walk.h"
#include "core/backends/shell/shell_batch.h"

namespace sandpiper::engine {

RunningFiles::RunningFiles(ShellFiles &shell, ArchiveFiles &archive)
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

Result<void> RunningFiles::readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit,
                                    const ByteSink &sink, const Call &call)
{
    // The engine is the more faithful of the two, but has to send all that comes before the offset.
    if (offset <= 16 * mebibyte)
        return Files::readFrom(file, offset, limit, sink, call);
    return preferShell([&](Files &files) { return files.readFrom(file, offset, limit, sink, call); });
}

Result<BatchFailures> RunningFiles::apply(const std::string &root, FileBatch batch, const Call &call)
{
    BatchRun run(root, std::move(batch), call);
    const Result<bool> byShell = applyByShell(m_shell.shell(), run);
    if (failedWith(byShell, ErrorKind::Conflict) || !SP_TRY(byShell)) {
        SP_TRY(run.makeRoot(*this));
        // Only the shell knows the true owner of a file that is to be replaced.
        SP_TRY(applyByArchive(m_archive, run, Replacing::Left));
    }
    return run.finishOneByOne(*this);
}

/// The shell could list without sending contents, but an agent can replace its `find`.
Result<void> RunningFiles::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    return walkContainer(m_archive, &m_shell, root, visitor, call);
}

Result<std::vector<std::string>> RunningFiles::followLinks(std::vector<std::string> files, const Call &call)
{
    return preferShell([&](Files &way) { return way.followLinks(files, call); });
}

} // namespace sandpiper::engine
