#pragma once

#include "core/base/system/child_process.h"
#include "core/transport/sockets.h"
#include "core/transport/ssh/connection.h"
#include "core/transport/ssh/settings.h"

namespace sandpiper::ssh {

/// An ssh that has logged in and listens on a control socket.
struct Master
{
    ScratchFolder folder;
    ChildProcess process;
    Variables variables;

    [[nodiscard]] std::string controlSocket() const { return folder.file("control"); }
};

/// Asks the master for channels in the protocol of its control socket (OpenSSH's PROTOCOL.mux). A second ssh for each
/// would hide a refusal, connect by itself instead, and mix its own failures with the command's exit code.
[[nodiscard]] std::shared_ptr<Connection> useMaster(Master master);

} // namespace sandpiper::ssh
