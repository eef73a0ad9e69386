#pragma once

#include "core/backends/shell/file_shell.h"
#include "core/backends/ssh/machine.h"
#include "core/backends/ssh/ssh_commands.h"

namespace sandpiper::ssh_host {

/// The files below one folder of an SSH host. The server resolves each path before it is used, and one that leads out
/// of the folder is refused. SFTP cannot do both in one step, so a link that is swapped in between is not caught.
/// Whole trees go through the account's shell and tar where it has them, which is quicker still.
class SftpFiles final : public Files
{
public:
    /// `root` has no links in it.
    SftpFiles(Machine &machine, std::string root);

    [[nodiscard]] Result<Listing> list(const std::string &folder, const Call &call) override;
    [[nodiscard]] Result<FileEntry> stat(const std::string &file, const Call &call) override;
    [[nodiscard]] Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink,
                                    const Call &call) override;
    [[nodiscard]] Result<void> readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit,
                                        const ByteSink &sink, const Call &call) override;
    [[nodiscard]] Result<void> write(const std::string &file, const Content &content, const Call &call) override;
    [[nodiscard]] Result<void> edit(const FileEdit &change, const Call &call) override;
    [[nodiscard]] Result<void> walk(const std::string &root, const TreeVisitor &visitor, const Call &call) override;
    [[nodiscard]] Result<BatchFailures> apply(const std::string &root, FileBatch batch, const Call &call) override;

private:
    struct Slot
    {
        std::string file;
        std::optional<FileType> type; ///< Unset if the name is free.
        std::optional<FileOwner> foldersOwner;
    };

    struct Found
    {
        std::string file;
        FileEntry entry;
    };

    [[nodiscard]] Result<std::string> confined(const std::string &file, const Call &call) const;
    [[nodiscard]] Result<std::string> resolve(sftp::Channel &channel, const std::string &file, const Call &call) const;
    /// Resolves the file's folder but not its name, and returns that path with the type of what is there. Fails if
    /// there is no such folder.
    [[nodiscard]] Result<Slot> slotOf(sftp::Channel &channel, const std::string &file, const Call &call) const;
    [[nodiscard]] Result<void> editOn(sftp::Channel &channel, const FileEdit &change, const Call &call) const;
    [[nodiscard]] Result<Found> find(sftp::Channel &channel, const std::string &file, const Call &call) const;
    [[nodiscard]] Result<sftp::NewFile> planDraft(sftp::Channel &channel, const std::string &file, bool executable,
                                                  const Call &call) const;

    Machine &m_machine;
    SftpPool &m_pool;
    SshCommands m_commands;
    FileShell m_shell{.commands = m_commands, .hasUsersUmask = true};
    std::string m_root;
};

} // namespace sandpiper::ssh_host
