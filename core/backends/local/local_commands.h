#pragma once

#include "core/backends/local/sandbox_folder.h"
#include "core/model/sessions/commands.h"

namespace sandpiper::local {

/// Commands and terminals in a built-in sandbox, started by its first process.
class LocalCommands final : public Commands, public Terminals
{
public:
    explicit LocalCommands(SandboxFolder folder);

    Result<CommandOutcome> run(const Command &command, const Call &call) override;
    Result<std::unique_ptr<TerminalChannel>> openTerminal(const TerminalRequest &request, const Call &call) override;

private:
    SandboxFolder m_folder;
};

} // namespace sandpiper::local
