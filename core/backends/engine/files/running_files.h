#pragma once

#include "core/backends/engine/files/archive_files.h"
#include "core/backends/shell/shell_files.h"

namespace sandpiper::engine {

/// The files of a running container, through its shell or the archive routes, whichever suits. The shell lists cheaply,
/// writes atomically and sees tmpfs; the archive reads faithfully, and stands in where there is no shell or its user is
/// shut out.
class RunningFiles final : public Files
{
public:
    RunningFiles(ShellFiles &shell, ArchiveFiles &archive);

    Result<Listing> list(const std::string &folder, const Call &call) override;
    Result<FileEntry> stat(const std::string &file, const Call &call) override;
    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override;
    Result<void> write(const std::string &file, const Content &content, const Call &call) override;
    Result<void> edit(const FileEdit &change, const Call &call) override;
    Result<std::vector<std::string>> followLinks(std::vector<std::string> files, const Call &call) override;
    Result<void> walk(const std::string &root, const TreeVisitor &visitor, const Call &call) override;
    Result<void> readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit, const ByteSink &sink,
                          const Call &call) override;
    Result<BatchFailures> apply(const std::string &root, FileBatch batch, const Call &call) override;
    [[nodiscard]] FileTraits traits() const override { return {.walkSendsAll = true}; }

private:
    template <typename Work>
    std::invoke_result_t<Work, Files &> preferShell(Work work);

    ShellFiles &m_shell;
    ArchiveFiles &m_archive;
};

} // namespace sandpiper::engine
