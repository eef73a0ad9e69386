#pragma once

#include "core/backends/shell/file_shell.h"

namespace sandpiper {

/// Files through a sandbox's shell, as its own user.
class ShellFiles : public Files
{
public:
    explicit ShellFiles(FileShell shell);

    [[nodiscard]] const FileShell &shell() const { return m_shell; }

    Result<Listing> list(const std::string &folder, const Call &call) override;
    Result<FileEntry> stat(const std::string &file, const Call &call) override;
    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override;
    Result<void> readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit, const ByteSink &sink,
                          const Call &call) override;
    Result<void> write(const std::string &file, const Content &content, const Call &call) override;
    Result<void> edit(const FileEdit &change, const Call &call) override;
    Result<void> walk(const std::string &root, const TreeVisitor &visitor, const Call &call) override;
    Result<BatchFailures> apply(const std::string &root, FileBatch batch, const Call &call) override;
    Result<std::vector<std::string>> followLinks(std::vector<std::string> files, const Call &call) override;

    /// Reads one block of `size` bytes from the file. The last block is shorter, or empty.
    [[nodiscard]] Result<std::string> readBlock(const std::string &file, size_t size, std::uint64_t index,
                                                const Call &call);

private:
    FileShell m_shell;
};

} // namespace sandpiper
