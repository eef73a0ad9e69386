#include "core/transport/ssh/connection.h"

#include "core/transport/sockets.h"

namespace sandpiper::ssh {

std::string TunnelEnd::text() const
{
    return port == 0 ? place : place + " port " + std::to_string(port);
}

Result<StreamPairs> makeStreamPairs(const ProgramRequest &request)
{
    SocketPair input = SP_TRY(makeSocketPair());
    SocketPair output = SP_TRY(makeSocketPair());
    SocketPair errors = request.kind == ProgramRequest::Kind::Command ? SP_TRY(makeSocketPair()) : SocketPair();
    return StreamPairs{{std::move(input.ours), std::move(output.ours), std::move(errors.ours)},
                       {std::move(input.theirs), std::move(output.theirs), std::move(errors.theirs)}};
}

Failure connectionLost(std::string detail)
{
    return fail(ErrorKind::Unreachable, "The SSH connection was lost.", std::move(detail));
}

Failure noRoomForPrograms()
{
    return fail(ErrorKind::Conflict, "The server allows no more shells, commands or transfers at once.", {},
                "Close a terminal, or ask for a higher MaxSessions in its sshd_config.");
}

} // namespace sandpiper::ssh
