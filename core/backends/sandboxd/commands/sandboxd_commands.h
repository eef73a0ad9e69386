#pragma once

#include "core/backends/sandboxd/commands/staged_input.h"

namespace sandpiper::sandboxd {

/// Runs a session's commands, with support for input, and never wakes the session to do so.
class SandboxdCommands final : public Commands
{
public:
    explicit SandboxdCommands(const SessionLink &link);

    Result<CommandOutcome> run(const Command &command, const Call &call) override;

    /// Wakes the session when the token is the session's own, which has no other way to wake it.
    [[nodiscard]] Result<void> wake(const Call &call);

private:
    [[nodiscard]] Result<CommandOutcome> runWithInput(Command command, std::string first, const Call &call);
    [[nodiscard]] Result<CommandOutcome> runWithLateInput(Command command, const Call &call);

    const SessionLink &m_link;
    CommandChannel m_channel;
};

} // namespace sandpiper::sandboxd
