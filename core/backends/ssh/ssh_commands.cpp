#include "core/backends/ssh/ssh_commands.h"

#include "core/backends/common/input_feeder.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <array>
#include <sys/socket.h>

namespace sandpiper::ssh_host {
namespace {

// sshd makes each command the leader of a process group. This prints the mark $1 and its id, and becomes the command.
constexpr const char *startScript = R"sh(echo "$1 $$"; shift; command -v -- "$1" >/dev/null && exec "$@"; )sh"
                                    R"sh(printf '%s: No such file or directory\n' "$1" >&2; exit 127)sh";

// Asks the group $1 to end, and then makes it. Succeeds once nothing is left of it.
constexpr const char *endGroupScript =
    R"sh(for signal in TERM CONT 0 0 KILL 0 0 0 0 0 0 0 0; do kill -s $signal -- "-$1" || break; sleep 0.1; done; )sh"
    R"sh(! kill -s 0 -- "-$1")sh";

// csh cannot quote a line break. So an argument with one comes escaped, after the mark $1, and this restores it.
constexpr const char *unescapeScript =
    R"sh(m=$1; for a do shift; case $a in "$m"?*) a=$(printf '%bx' "${a#"$m"}"); a=${a%x};; esac; )sh"
    R"sh(set -- "$@" "$a"; done; )sh";

/// The command line has to fit in one SSH packet.
constexpr size_t maxRemoteLineLength = 32'000;

/// Quotes a word in the one way that sh, csh and fish all read alike, since the account's shell may be any of them.
std::string quotedForAnyShell(std::string_view word)
{
    std::string quoted = "'";
    for (const char c : word) {
        if (c == '\'' || c == '\\' || c == '!')
            quoted += std::string("'\\") + c + "'";
        else
            quoted += c;
    }
    return quoted + "'";
}

Result<ssh::ProgramRequest> scriptRequest(const char *script, const std::string &first,
                                          const std::vector<std::string> &arguments)
{
    std::string words;
    bool hasEscaped = false;
    for (const std::string &argument : arguments) {
        const bool hasLines = contains(argument, "\n");
        hasEscaped |= hasLines;
        words += " "
                 + quotedForAnyShell(hasLines ? first + replacedAll(replacedAll(argument, "\\", "\\\\"), "\n", "\\n")
                                              : argument);
    }
    const std::string line = "exec sh -c " + quotedForAnyShell((hasEscaped ? unescapeScript : "") + std::string(script))
                             + " sh " + first + words;
    if (line.size() > maxRemoteLineLength)
        return fail(ErrorKind::TooLarge, "A command line over SSH can be at most 32,000 bytes long.", {},
                    "Upload it as a script instead.");
    if (line.find('\0') != std::string::npos)
        return fail(ErrorKind::Invalid, "An argument cannot have a NUL byte in it.");
    return ssh::ProgramRequest{.command = line};
}

/// Passes a command's output on, without the line that startScript prints and what start-up files printed before it.
class MarkedOutput
{
public:
    MarkedOutput(const Command &command, std::string mark)
        : m_command(command)
        , m_mark(std::move(mark) + " ")
    {}

    std::optional<int> leader() const { return m_leader; }
    std::string preamble() const { return printable(trimmed(m_preamble + m_firstErrors)); }

    /// Relays output until both streams have ended, or `enough` returns true.
    Result<void> relay(const ssh::ProgramStreams &streams, const std::function<bool()> &enough, const Call &call)
    {
        std::array<pollfd, 2> watched = {{{streams.output.get(), POLLIN, 0}, {streams.errors.get(), POLLIN, 0}}};
        std::vector<char> buffer(64 * kibibyte);
        while ((watched[0].fd >= 0 || watched[1].fd >= 0) && !enough()) {
            SP_TRY(waitUntilReady(watched, call));
            for (pollfd &stream : watched) {
                if (stream.revents == 0)
                    continue;
                const std::string_view bytes(buffer.data(), SP_TRY(readSome(stream.fd, buffer, call)));
                if (bytes.empty())
                    stream.fd = -1;
                else
                    SP_TRY(&stream == watched.data() ? takeOutput(bytes) : takeErrors(bytes));
            }
        }
        return {};
    }

    /// Stops passing output on, for use after the caller has given up.
    void mute() { m_isMuted = true; }

private:
    Result<void> takeOutput(std::string_view bytes)
    {
        if (m_leader)
            return m_command.output && !m_isMuted && !bytes.empty() ? m_command.output(bytes) : Result<void>();
        SP_TRY(collectInto(m_preamble, mebibyte)(bytes));
        const size_t start = m_preamble.find(m_mark);
        const size_t end = m_preamble.find('\n', start);
        if (end == std::string::npos)
            return {};
        const std::string_view all = m_preamble;
        m_leader = parseInteger<int>(all.substr(start + m_mark.size(), end - start - m_mark.size())).value_or(0);
        return takeOutput(all.substr(end + 1));
    }

    Result<void> takeErrors(std::string_view bytes)
    {
        if (m_firstErrors.empty())
            m_firstErrors = bytes.substr(0, kibibyte);
        return m_command.errorOutput && !m_isMuted ? m_command.errorOutput(bytes) : Result<void>();
    }

    const Command &m_command;
    std::string m_mark;
    std::string m_preamble;
    std::string m_firstErrors;
    std::optional<int> m_leader;
    bool m_isMuted = false;
};

class SshTerminal final : public TerminalChannel
{
public:
    explicit SshTerminal(std::unique_ptr<ssh::Program> shell)
        : m_shell(std::move(shell))
    {}

    Result<size_t> read(std::span<char> buffer, const Call &call) override
    {
        const size_t count = SP_TRY(readSome(m_shell->streams().output.get(), buffer, call));
        if (count > 0)
            return count;
        m_ending = m_shell->exitCode(call.within(2s));
        return failedWith(*m_ending, ErrorKind::Unreachable) ? Failure(m_ending->error()) : Result<size_t>(0);
    }

    Result<void> write(std::string_view bytes, const Call &call) override
    {
        return writeAll(m_shell->streams().input.get(), bytes, call);
    }

    Result<void> resize(TerminalSize size, const Call &) override
    {
        m_shell->resize(size);
        return {};
    }

    Result<std::optional<int>> close(const Call &) override
    {
        m_shell.reset();
        if (m_ending && failedWith(*m_ending, ErrorKind::Unreachable))
            return Failure(m_ending->error());
        return m_ending && *m_ending ? std::optional(**m_ending) : std::nullopt;
    }

private:
    std::unique_ptr<ssh::Program> m_shell;
    std::optional<Result<int>> m_ending;
};

} // namespace

Result<CommandOutcome> SshCommands::run(const Command &command, const Call &call)
{
    const std::string mark = "sandpiper-" + randomHex(16);
    const ssh::ProgramRequest request = SP_TRY(scriptRequest(startScript, mark, command.argv));
    if (command.announce)
        command.announce(mark);
    std::unique_ptr<ssh::Program> program = SP_TRY(m_link->start(request, call));

    const int input = program->streams().input.get();
    InputFeeder feeder(command.input, std::bind_front(writeAll, input), [input] { shutdown(input, SHUT_WR); }, call);
    const Call running = command.timeout ? call.within(*command.timeout) : call;
    MarkedOutput output(command, mark);
    const Result<int> exitCode = output.relay(
                                           program->streams(), [] { return false; }, running)
                                     .and_then([&] { return program->exitCode(running); });
    const Result<void> fed = feeder.finish();
    if (exitCode && !output.leader())
        return fail(ErrorKind::Unsupported, "This account cannot run commands.", output.preamble());
    if (exitCode)
        return fed.map([&exitCode] { return CommandOutcome{*exitCode}; });

    output.mute();
    ignoreFailure(output.relay(program->streams(), [&] { return output.leader().has_value(); }, Call().within(2s)));
    const bool ended = output.leader() && endGroup(*output.leader());
    return outcomeOfUnfinished(command, exitCode.error(), ended, "on " + m_link->address().host, call);
}

Result<std::unique_ptr<TerminalChannel>> SshCommands::openTerminal(const TerminalRequest &request, const Call &call)
{
    if (request.announce)
        request.announce(randomHex(16));
    const std::string command = request.shell.program.empty() ? "" : "exec " + quotedForAnyShell(request.shell.program);
    return std::make_unique<SshTerminal>(
        SP_TRY(m_link->start({ssh::ProgramRequest::Kind::Shell, command, request.size}, call)));
}

bool SshCommands::endGroup(int leader)
{
    // For kill, the groups 0 and 1 mean the caller's own and every process.
    if (leader <= 1 || !m_link->isConnected())
        return false;
    // This follows a cancellation, so it cannot use the caller's Call; and it must not hold up quitting for long.
    const Call call = Call().within(4s);
    const auto killer = m_link->start(scriptRequest(endGroupScript, std::to_string(leader), {}).value(), call);
    return killer && (*killer)->exitCode(call) == 0;
}

} // namespace sandpiper::ssh_host
