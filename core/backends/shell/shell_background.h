#pragma once

#include "core/model/sessions/background.h"
#include "core/model/sessions/commands.h"

namespace sandpiper {

/// Background commands through a POSIX shell. Their records are in the sandbox's /dev/shm, so they end with it, count
/// towards its memory and are no change to its files.
class ShellBackground final : public Background
{
public:
    ShellBackground(Commands &commands, RunAnnouncer announce, const std::string &sessionId);

    Result<int> startBehind(const std::vector<std::string> &prefix, const std::vector<std::string> &argv,
                            const Call &call) override;
    Result<std::vector<BackgroundJob>> list(const Call &call) override;
    Result<BackgroundJob> read(int number, std::uint64_t offset, const ByteSink &sink, const Call &call) override;
    Result<void> kill(int number, const Call &call) override;

private:
    /// The arguments already in `command` are $1 and on. Returns what the script printed.
    Result<std::string> runScript(std::string_view script, Command command, const Call &call);

    Commands &m_commands;
    RunAnnouncer m_announce;
    std::string m_folder;
};

} // namespace sandpiper
