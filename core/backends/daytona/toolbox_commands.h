#pragma once

#include "core/backends/daytona/toolbox.h"

namespace sandpiper::daytona {

/// The toolbox runs a command with no input and no way to stop it, and answers at its end with both streams merged as
/// text. So a command is started apart from the request, with its streams in a folder in /tmp, and later requests carry
/// those in and out. One that is short and has no input takes a single request.
class ToolboxCommands final : public Commands
{
public:
    ToolboxCommands(Toolbox &toolbox, std::string workDir);

    Result<CommandOutcome> run(const Command &command, const Call &call) override;

private:
    Toolbox &m_toolbox;
    std::string m_workDir;
};

} // namespace sandpiper::daytona
