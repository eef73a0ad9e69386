#pragma once

#include "core/base/system/descriptor.h"
#include "core/base/system/environment.h"
#include "core/base/units.h"
#include "core/model/hosts/host_config.h"
#include "core/model/sessions/commands.h"

/// A keeper is a process on this computer that holds one terminal of a sandbox open, and remembers what it shows.
/// Clients speak to it over a SOCK_SEQPACKET socket, in messages of one Verb and its text. A keeper outlives upgrades
/// of Sandpiper, so the meaning of a Verb never changes: add another.
namespace sandpiper::keeper {

/// A keeper inherits its first client as this descriptor, and a file with its Assignment as the next.
constexpr int starterDescriptor = 3;
constexpr int assignmentDescriptor = 4;

enum class Verb : char {
    // A client sends these.
    Join = 'J', ///< With a Viewer. Answered by Output, first of the past and then as it comes, and by Exited.
    Input = 'I',
    Resize = 'S',     ///< With a Viewer.
    Screen = 'T',     ///< Answered by Output with the screen's text, and then by Exited.
    Scrollback = 'B', ///< The same, with the scrollback before it.
    Foreground = 'F', ///< Answered by Output with the program that the shell runs, if any, and then by Exited.
    End = 'E',        ///< Hangs up on the program. Answered by Exited, or by Failed.

    // The keeper sends these.
    Started = 'R', ///< To its first client, with the terminal's number.
    Failed = '!',  ///< With an error.
    Output = 'O',
    Exited = 'X', ///< With the exit code, if there is one.
};

struct Message
{
    static constexpr size_t maxText = 32 * kibibyte;

    Verb verb = Verb::Exited;
    std::string text;
};

/// Sends the text in as many messages as it takes.
[[nodiscard]] Result<void> send(const Descriptor &socket, Verb verb, std::string_view text, const Call &call);
[[nodiscard]] Result<void> sendFailure(const Descriptor &socket, const Error &error);

/// Receives one message. Fails with the error of a Failed message, or as Unreachable at the connection's end.
[[nodiscard]] Result<Message> receive(const Descriptor &socket, const Call &call);

/// The terminal, or the file, on which somebody follows a kept terminal.
struct Viewer
{
    TerminalSize size;
    std::uint32_t foreground = 0xffffff; ///< Programs ask for these two, to tell light from dark.
    std::uint32_t background = 0;
    bool isFile = false; ///< It gets the past as plain text, and has no say in the size.

    [[nodiscard]] std::string toText() const;
    [[nodiscard]] static Viewer fromText(std::string_view text);
};

/// What a new keeper is to do. It holds secrets, so it is never on a command line or on disk.
struct Assignment
{
    Environment environment;
    HostConfig host;
    std::string sessionId;
    std::string title;
    Viewer viewer;
    ShellChoice shell;
    TerminalProgram program; ///< If there is one, it is taken for an agent.

    [[nodiscard]] std::string toBytes() const;
    [[nodiscard]] static Result<Assignment> fromBytes(const std::string &bytes);
};

} // namespace sandpiper::keeper
