#pragma once

#include "core/base/system/descriptor.h"
#include "core/model/sessions/commands.h"

namespace sandpiper::ssh {

struct ProgramRequest
{
    enum class Kind { Command, Shell, Sftp };

    Kind kind = Kind::Command;
    std::string command; ///< For the account's shell to run. Without one, a shell is a log-in shell.
    TerminalSize size;   ///< For a shell.
};

/// Our ends of a program's streams. None of them blocks. Only a command has `errors`.
struct ProgramStreams
{
    Descriptor input;
    Descriptor output;
    Descriptor errors;
};

/// A program that runs on the remote side. Destroying it hangs up, which ends a shell but not a command.
class Program
{
public:
    virtual ~Program() = default;

    [[nodiscard]] virtual const ProgramStreams &streams() const = 0;
    virtual void resize(TerminalSize size) = 0;

    /// Waits for the exit code; call it once the output has been read. A lost connection also ends the output, and only
    /// this tells the two apart.
    [[nodiscard]] virtual Result<int> exitCode(const Call &call) = 0;
};

/// A port or a socket, as the remote side sees it.
struct TunnelEnd
{
    std::string place; ///< A host's name, or without a port the path of a socket.
    int port = 0;

    [[nodiscard]] std::string text() const;
};

/// A connection that has logged in, made by libssh2 or by the system's ssh. Any thread may use it.
class Connection
{
public:
    virtual ~Connection() = default;

    /// Fails if the connection has failed, which is permanent.
    [[nodiscard]] virtual Result<void> check() const = 0;

    /// Starts a program. Fails as Conflict if the server allows no more programs on this connection. The program keeps
    /// the connection open.
    [[nodiscard]] virtual Result<std::unique_ptr<Program>> start(const ProgramRequest &request, const Call &call) = 0;

    /// Opens a tunnel, and returns a non-blocking socket that only the caller holds. Closing it closes the tunnel.
    [[nodiscard]] virtual Result<Descriptor> tunnel(const TunnelEnd &end, const Call &call) = 0;
};

constexpr std::string_view terminalType = "xterm-256color";

struct StreamPairs
{
    ProgramStreams ours;
    ProgramStreams theirs; ///< For whatever carries the bytes.
};

[[nodiscard]] Result<StreamPairs> makeStreamPairs(const ProgramRequest &request);

[[nodiscard]] Failure connectionLost(std::string detail = {});
[[nodiscard]] Failure noRoomForPrograms();

} // namespace sandpiper::ssh
