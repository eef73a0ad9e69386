#include "core/backends/engine/running_files.h"

#include "core/backends/engine/container.h"

namespace sandpiper {

RunningFiles::RunningFiles(std::shared_ptr<Engine> engine, std::string containerId, Files &shell, ArchiveFiles &archive)
    : m_engine(std::move(engine))
    , m_containerId(std::move(containerId))
    , m_shell(shell)
    , m_archive(archive)
{}

Result<bool> RunningFiles::isInMemory(const std::string &file, const Call &call)
{
    const Container container = SP_TRY(Container::inspect(m_engine->client, m_containerId, call));
    return container.state() != SessionState::Stopped && container.isInMemory(file);
}

template <typename Work>
std::invoke_result_t<Work, Files &> RunningFiles::preferShell(const std::string &file, const Call &call, Work work)
{
    auto outcome = work(m_shell);
    // A conflict means that the container has just stopped or been paused.
    const bool shellCannot = failedWith(outcome, ErrorKind::Unsupported) || failedWith(outcome, ErrorKind::Denied)
                             || failedWith(outcome, ErrorKind::Conflict);
    // The archive would show, or write to, the empty folder that lies under a tmpfs.
    if (!shellCannot || SP_TRY(isInMemory(file, call)))
        return outcome;
    return work(m_archive);
}

template <typename Work>
std::invoke_result_t<Work, Files &> RunningFiles::preferArchive(const std::string &file, const Call &call, Work work)
{
    if (SP_TRY(isInMemory(file, call)))
        return work(m_shell);
    auto outcome = work(m_archive);
    // It may be a link into a tmpfs. Asking first keeps the engine's complaint about a missing shell out of the file.
    if (failedWith(outcome, ErrorKind::NotFound) && m_shell.stat(file, call))
        return work(m_shell);
    return outcome;
}

Result<Listing> RunningFiles::list(const std::string &folder, const Call &call)
{
    return preferShell(folder, call, [&](Files &files) { return files.list(folder, call); });
}

Result<FileEntry> RunningFiles::stat(const std::string &file, const Call &call)
{
    return preferShell(file, call, [&](Files &files) { return files.stat(file, call); });
}

Result<void> RunningFiles::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    return preferArchive(file, call, [&](Files &files) { return files.read(file, limit, sink, call); });
}

Result<void> RunningFiles::write(const std::string &file, const Content &content, const Call &call)
{
    return preferShell(file, call, [&](Files &files) {
        if (&files == &m_shell)
            return m_shell.write(file, content, call);
        return m_archive.writeAs(m_shell.stat(file, call).value_or(FileEntry()).owner, file, content, call);
    });
}

} // namespace sandpiper
