#pragma once

#include "core/model/files.h"
#include "core/model/sessions/commands.h"

namespace sandpiper {

/// Files through a POSIX shell with find, stat, head and mv (GNU's or busybox's), as the sandbox's own user.
/// Fails as Unsupported where those are missing. The commands' streams must carry any byte; their arguments need not.
class ShellFiles : public Files
{
public:
    /// Checked is for a channel that can lose the end of the output and still report success.
    enum class Reads { Trusted, Checked };

    ShellFiles(Commands &commands, RunAnnouncer announce, Reads reads = Reads::Trusted);

    Result<Listing> list(const std::string &folder, const Call &call) override;
    Result<FileEntry> stat(const std::string &file, const Call &call) override;
    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override;
    Result<void> write(const std::string &file, const Content &content, const Call &call) override;
    Result<void> edit(const FileEdit &change, const Call &call) override;
    Result<std::vector<std::string>> followLinks(std::vector<std::string> files, const Call &call) override;

    /// Reads one block of `size` bytes from the file. The last block is shorter, or empty.
    [[nodiscard]] Result<std::string> readBlock(const std::string &file, size_t size, std::uint64_t index,
                                                const Call &call);

    // These handle all paths with one command. A path that fails, or a file longer than `limit`, is left out.
    [[nodiscard]] Result<std::map<std::string, Listing>> listEach(const std::vector<std::string> &folders,
                                                                  const Call &call);
    [[nodiscard]] Result<std::map<std::string, std::string>> readEach(const std::vector<std::string> &files,
                                                                      std::uint64_t limit, const Call &call);

private:
    /// Returns what `script` printed for each path for which it succeeded.
    Result<std::map<std::string, std::string>> runForEach(std::string_view script,
                                                          const std::vector<std::string> &files, const Call &call);

    /// Runs `script` with the path in $p. The arguments already in `command` are $1 and on.
    Result<void> runScript(std::string_view script, const std::string &file, Command command, const Call &call);

    Commands &m_commands;
    RunAnnouncer m_announce;
    Reads m_reads;
};

} // namespace sandpiper
