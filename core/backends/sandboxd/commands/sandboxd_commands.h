#pragma once

#include "core/backends/sandboxd/commands/staged_input.h"

namespace sandpiper::sandboxd {

/// A session's commands, with input, and never at the price of waking it.
class SandboxdCommands final : public Commands
{
public:
    explicit SandboxdCommands(const SessionLink &link);

    Result<CommandOutcome> run(const Command &command, const Call &call) override;

    /// For a session's own token, which has no other way to do it.
    [[nodiscard]] Result<void> wake(const Call &call);

private:
    [[nodiscard]] Result<CommandOutcome> runWithInput(Command command, std::string first, const Call &call);
    [[nodiscard]] Result<CommandOutcome> runWithLateInput(Command command, const Call &call);

    const SessionLink &m_link;
    CommandChannel m_channel;
};

} // namespace sandpiper::sandboxd
