#pragma once

#include "core/model/sessions/commands.h"
#include "core/model/sessions/ports.h"

namespace sandpiper {

/// Ports through a POSIX shell. Each connection is a command inside the session, which is the only place from which a
/// server on its loopback can be reached.
class ShellPorts final : public Ports
{
public:
    ShellPorts(Commands &commands, RunAnnouncer announce);

    Result<std::set<int>> listening(const Call &call) override;
    Result<void> relay(int port, const ByteSource &input, const ByteSink &output, const Call &call) override;

private:
    Commands &m_commands;
    RunAnnouncer m_announce;
};

} // namespace sandpiper
