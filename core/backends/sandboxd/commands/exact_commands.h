#pragma once

#include "core/backends/sandboxd/session_link.h"

namespace sandpiper::sandboxd {

/// The service sends output as text, cuts it, and in the older dialect merges the two streams. For a command that needs
/// its output exact, this has the sandbox keep each stream in a file, and fetches those.
class ExactCommands final : public Commands
{
public:
    ExactCommands(const SessionLink &link, Commands &commands, Files &files);

    Result<CommandOutcome> run(const Command &command, const Call &call) override;

private:
    [[nodiscard]] Result<CommandOutcome> runAndCheck(Command command, const Call &call);
    [[nodiscard]] Result<void> fetch(const std::string &stem, const Command &command, const Call &call);
    void discard(const std::string &stem);

    const SessionLink &m_link;
    Commands &m_commands;
    Files &m_files;
};

} // namespace sandpiper::sandboxd
