#pragma once

#include "core/model/sessions/commands.h"
#include "core/model/sessions/process.h"

namespace sandpiper {

/// Processes through a POSIX shell, which reads /proc inside the session.
class ShellProcesses
{
public:
    ShellProcesses(Commands &commands, RunAnnouncer announce);

    [[nodiscard]] Result<std::vector<Process>> list(const Call &call) const;
    [[nodiscard]] Result<void> signal(const Process &process, const std::string &name, const Call &call) const;

private:
    Commands &m_commands;
    RunAnnouncer m_announce;
};

} // namespace sandpiper
