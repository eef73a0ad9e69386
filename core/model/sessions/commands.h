#pragma once

#include "core/model/bytes.h"

#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace sandpiper {

/// Is called with the host's id for a command or terminal before it starts, so that the host's own report of it can be
/// matched.
using RunAnnouncer = std::function<void(const std::string &runId)>;

struct Command
{
    std::vector<std::string> argv; ///< Run with no shell.
    std::string description;       ///< What the journal says of it, if not `argv`.
    bool needsWorkDir = true;      ///< If not, it may start in any folder, and so even when that one has been deleted.
    std::optional<Milliseconds> timeout;
    ByteSource input; ///< Read on another thread. If unset, the command has no input.
    ByteSink output;
    ByteSink errorOutput;
    RunAnnouncer announce;
    std::map<std::string, std::string> environment; ///< Added to the session's. See CommandTraits.
    std::optional<std::uint64_t> inputSize;         ///< If it is known.
    bool needsExactOutput =
        false; ///< Every byte must arrive, on its own stream, or the command fails. See CommandTraits.
};

struct CommandOutcome
{
    std::optional<int> exitCode; ///< Unset after a timeout, or if it was ended for writing too much.
    bool mayStillRun = false;    ///< It timed out and its end could not be confirmed.
    bool truncated = false;      ///< Only the start of its output came.
    bool endedForOutput = false;

    /// Returns "exit 0", "timed out" or "output limit".
    [[nodiscard]] std::string ending() const
    {
        if (exitCode)
            return "exit " + std::to_string(*exitCode);
        return endedForOutput ? "output limit" : "timed out";
    }
};

// These exit codes are the ones that shells and timeout(1) use.
constexpr int timedOutExitCode = 124;
constexpr int notRunnableExitCode = 126;
constexpr int notFoundExitCode = 127;

/// Returns the result for a command that `problem` cut short, after an attempt to end it. `place` is a phrase such as
/// "in the container".
[[nodiscard]] Result<CommandOutcome> outcomeOfUnfinished(const Command &command, Error problem, bool hasEnded,
                                                         const std::string &place, const Call &call);

/// Adds to a command's failure that its end could not be confirmed.
[[nodiscard]] Failure mayStillRun(Error problem, std::string explanation);

class Commands
{
public:
    virtual ~Commands() = default;

    /// Runs a command. A timeout or a cancellation ends the command and what it started. An unknown exit code is a
    /// failure.
    [[nodiscard]] virtual Result<CommandOutcome> run(const Command &command, const Call &call) = 0;
};

struct TerminalSize
{
    int columns = 80;
    int rows = 24;

    bool operator==(const TerminalSize &) const = default;
};

/// A shell on a pseudo-terminal. One thread may read while another writes and resizes.
class TerminalChannel
{
public:
    virtual ~TerminalChannel() = default;

    /// Reads output and returns the number of bytes, or zero once the output has ended.
    [[nodiscard]] virtual Result<size_t> read(std::span<char> buffer, const Call &call) = 0;
    [[nodiscard]] virtual Result<void> write(std::string_view bytes, const Call &call) = 0;
    [[nodiscard]] virtual Result<void> resize(TerminalSize size, const Call &call) = 0;

    /// Returns the command line of the program that the shell has in the foreground, which is empty at its prompt.
    /// Fails as Unsupported where the host cannot tell.
    [[nodiscard]] virtual Result<std::string> foregroundProgram(const Call &)
    {
        return fail(ErrorKind::Unsupported, "This host does not say what runs in a terminal.");
    }

    /// Call this last. Returns the exit code if the shell has ended; otherwise hangs up on it and returns nullopt.
    [[nodiscard]] virtual Result<std::optional<int>> close(const Call &call) = 0;
};

/// Empty strings leave the choice to the session.
struct ShellChoice
{
    std::string program; ///< A name or a path, without arguments.
    std::string user;
};

/// What a terminal runs in place of a shell, unless `argv` is empty. Only hosts on this computer take one.
struct TerminalProgram
{
    std::vector<std::string> argv;
    std::map<std::string, std::string> environment; ///< Added to the session's, and put on no command line.
    std::string description;                        ///< What the journal says of it.
    bool isWrapped = false; ///< `argv` begins with a script of Sandpiper's, which becomes the program itself.
    std::function<std::string()> lastOutput; ///< Returns what it has shown last, for the journal.
};

struct TerminalRequest
{
    TerminalSize size;
    ShellChoice shell;
    RunAnnouncer announce;
    TerminalProgram program;
    std::vector<std::string>
        prefix; ///< Goes before the shell's or the program's words, for a session with an observer.
};

class Terminals
{
public:
    virtual ~Terminals() = default;

    [[nodiscard]] virtual Result<std::unique_ptr<TerminalChannel>> openTerminal(const TerminalRequest &request,
                                                                                const Call &call) = 0;
};

} // namespace sandpiper
