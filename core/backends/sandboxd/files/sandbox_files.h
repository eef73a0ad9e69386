#pragma once

#include "core/backends/sandboxd/session_link.h"
#include "core/backends/shell/encoded_commands.h"
#include "core/backends/shell/shell_files.h"

namespace sandpiper::sandboxd {

/// The files of a running session. The service's own file routes hide modes and links, cannot tell an empty file from
/// a missing one, and do not all write atomically, so they carry only contents; the rest goes through commands.
class SandboxFiles final : public Files
{
public:
    SandboxFiles(const SessionLink &link, Commands &commands);

    Result<Listing> list(const std::string &folder, const Call &call) override;
    Result<FileEntry> stat(const std::string &file, const Call &call) override;
    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override;
    Result<void> write(const std::string &file, const Content &content, const Call &call) override;
    Result<void> edit(const FileEdit &change, const Call &call) override;
    Result<void> readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit, const ByteSink &sink,
                          const Call &call) override;
    Result<void> walk(const std::string &root, const TreeVisitor &visitor, const Call &call) override;
    Result<BatchFailures> apply(const std::string &root, FileBatch batch, const Call &call) override;
    Result<std::vector<std::string>> followLinks(std::vector<std::string> files, const Call &call) override;

private:
    /// Reads a whole file, or returns nullopt if the service's route cannot deliver it.
    [[nodiscard]] Result<std::optional<std::string>> readWhole(const std::string &file, const ServerInfo &facts,
                                                               const Call &call);
    [[nodiscard]] Result<void> readInBlocks(const std::string &file, const FileEntry &entry, std::uint64_t limit,
                                            const ByteSink &sink, const Call &call);

    const SessionLink &m_link;
    EncodedCommands m_commands;
    ShellFiles m_shell;
};

} // namespace sandpiper::sandboxd
