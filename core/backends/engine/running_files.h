#pragma once

#include "core/backends/engine/archive_files.h"
#include "core/backends/shell/shell_files.h"

namespace sandpiper {

/// The files of a running container, by whichever of its two ways suits. The shell lists cheaply, writes atomically
/// and sees tmpfs; the archive reads faithfully, and stands in where there is no shell or its user is shut out.
class RunningFiles final : public Files
{
public:
    RunningFiles(std::shared_ptr<Engine> engine, std::string containerId, Files &shell, ArchiveFiles &archive);

    Result<Listing> list(const std::string &folder, const Call &call) override;
    Result<FileEntry> stat(const std::string &file, const Call &call) override;
    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override;
    Result<void> write(const std::string &file, const Content &content, const Call &call) override;

private:
    [[nodiscard]] Result<bool> isInMemory(const std::string &file, const Call &call);

    template <typename Work>
    std::invoke_result_t<Work, Files &> preferShell(const std::string &file, const Call &call, Work work);
    template <typename Work>
    std::invoke_result_t<Work, Files &> preferArchive(const std::string &file, const Call &call, Work work);

    std::shared_ptr<Engine> m_engine;
    std::string m_containerId;
    Files &m_shell;
    ArchiveFiles &m_archive;
};

} // namespace sandpiper
