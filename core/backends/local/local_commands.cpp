#include "core/backends/local/local_commands.h"

#include "core/backends/common/input_feeder.h"
#include "core/backends/local/protocol.h"
#include "core/base/formats/shell_syntax.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <array>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

namespace sandpiper::local {
namespace {

using init_protocol::Verb;

struct InitReply
{
    init_protocol::Header header;
    Descriptor descriptor;
};

Failure sandboxEnded()
{
    return fail(ErrorKind::Unreachable, "The sandbox stopped while this was running.");
}

Result<void> sendRequest(const Descriptor &socket, init_protocol::Message request, const std::vector<std::string> &argv)
{
    for (const std::string &argument : argv)
        request.arguments.append(argument).push_back('\0');
    if (request.arguments.size() > init_protocol::maxArgumentsLength)
        return fail(ErrorKind::TooLarge,
                    "A command line can be at most " + formatSize(init_protocol::maxArgumentsLength) + " long.");
    if (!init_protocol::send(socket.get(), std::move(request)))
        return sandboxEnded();
    return {};
}

std::vector<std::string> wordsOf(const TerminalRequest &request)
{
    const char *script = R"(shell=${1:-$(command -v bash || echo sh)}; )"
                         R"([ "${shell##*/}" != bash ] || export PS1='\u@\h:\w$ '; exec "$shell")";
    const TerminalProgram &program = request.program;
    std::vector<std::string> words;
    words.reserve(program.environment.size());
    for (const auto &[name, value] : program.environment)
        words.push_back(name + "=" + value);
    if (!program.argv.empty())
        words.emplace_back();
    words.insert(words.end(), request.prefix.begin(), request.prefix.end());
    if (program.argv.empty())
        words.insert(words.end(), {"sh", "-c", script, "sh", request.shell.program});
    words.insert(words.end(), program.argv.begin(), program.argv.end());
    return words;
}

Result<InitReply> awaitReply(const Descriptor &socket, const Call &call)
{
    SP_TRY(waitUntilReady(socket.get(), POLLIN, call));
    init_protocol::Message message;
    if (!init_protocol::receive(socket.get(), message))
        return sandboxEnded();
    InitReply reply{message.header};
    for (const int descriptor : message.descriptors)
        reply.descriptor = Descriptor(descriptor);
    return reply;
}

/// Returns whether the end was confirmed.
bool endJob(const Descriptor &socket)
{
    return sendRequest(socket, {{Verb::End}}, {}) && awaitReply(socket, Call().within(3s));
}

size_t bytesWaitingIn(const Descriptor &descriptor)
{
    int count = 0;
    ioctl(descriptor.get(), FIONREAD, &count);
    return count;
}

struct OutputPipe
{
    Descriptor readEnd;
    const ByteSink &sink;

    /// Passes on what is there, and closes the pipe at its end.
    Result<size_t> forward(const Call &call)
    {
        std::array<char, 64 * kibibyte> buffer;
        const size_t count = SP_TRY(readSome(readEnd.get(), buffer, call));
        if (count == 0)
            readEnd.close();
        else if (sink)
            SP_TRY(sink({buffer.data(), count}));
        return count;
    }
};

Result<int> relayUntilExit(const Descriptor &socket, std::array<OutputPipe, 2> &outputs, const Call &call)
{
    while (true) {
        std::array watched = {pollfd{outputs[0].readEnd.get(), POLLIN, 0}, pollfd{outputs[1].readEnd.get(), POLLIN, 0},
                              pollfd{socket.get(), POLLIN, 0}};
        SP_TRY(waitUntilReady(watched, call));
        if (watched[2].revents)
            break;
        for (size_t index = 0; index < outputs.size(); ++index) {
            if (watched[index].revents)
                SP_TRY(outputs[index].forward(call));
        }
    }

    // Only what is there now: something left in the background may keep the pipes open, and keep writing.
    const Call unhurried{.stop = call.stop};
    for (OutputPipe &output : outputs) {
        for (size_t left = bytesWaitingIn(output.readEnd); left > 0 && output.readEnd;) {
            const size_t count = SP_TRY(output.forward(unhurried));
            left -= std::min(left, count);
        }
    }
    return SP_TRY(awaitReply(socket, unhurried)).header.exitCode;
}

class LocalTerminal final : public TerminalChannel
{
public:
    LocalTerminal(Descriptor socket, Descriptor terminal)
        : m_socket(std::move(socket))
        , m_terminal(std::move(terminal))
    {
        makeNonBlocking(m_terminal.get());
    }

    Result<size_t> read(std::span<char> buffer, const Call &call) override
    {
        std::array watched = {pollfd{m_terminal.get(), POLLIN, 0}, pollfd{m_socket.get(), POLLIN, 0}};
        SP_TRY(waitUntilReady(watched, call));
        // The shell has gone, though a background job may still hold its terminal.
        if (!watched[0].revents)
            return 0;
        const size_t count = SP_TRY(readSome(m_terminal.get(), buffer, call));
        // The shell's exit code follows its last output by a moment.
        if (count == 0)
            ignoreFailure(waitUntilReady(m_socket.get(), POLLIN, call.within(1s)));
        return count;
    }

    Result<void> write(std::string_view bytes, const Call &call) override
    {
        return writeAll(m_terminal.get(), bytes, call);
    }

    Result<void> resize(TerminalSize size, const Call &) override
    {
        const winsize window{.ws_row = static_cast<unsigned short>(size.rows),
                             .ws_col = static_cast<unsigned short>(size.columns)};
        if (ioctl(m_terminal.get(), TIOCSWINSZ, &window) != 0)
            return failSystem("Could not resize the terminal", errno);
        return {};
    }

    Result<std::string> foregroundProgram(const Call &) override
    {
        const pid_t group = tcgetpgrp(m_terminal.get());
        const std::string line = SP_TRY(readFile(fmt::format("/proc/{}/cmdline", group), 128 * kibibyte));
        const std::vector<std::string> argv = split(line, '\0');
        // The shell may have replaced itself with another program.
        const bool isPrompt = group == tcgetsid(m_terminal.get()) && argv.size() == 1 && isShell(argv.front());
        return isPrompt ? "" : commandLine(argv);
    }

    Result<std::optional<int>> close(const Call &call) override
    {
        pollfd answered{m_socket.get(), POLLIN, 0};
        if (::poll(&answered, 1, 0) > 0)
            return SP_TRY(awaitReply(m_socket, call)).header.exitCode;
        if (!endJob(m_socket))
            return fail(ErrorKind::Failed, "The shell may still be running.");
        return std::nullopt;
    }

private:
    Descriptor m_socket;
    Descriptor m_terminal;
};

} // namespace

LocalCommands::LocalCommands(SandboxFolder folder)
    : m_folder(std::move(folder))
{}

Result<CommandOutcome> LocalCommands::run(const Command &command, const Call &call)
{
    const Descriptor socket = SP_TRY(m_folder.connect()).socket;
    Pipe input = SP_TRY(makePipe());
    Pipe output = SP_TRY(makePipe());
    Pipe errors = SP_TRY(makePipe());
    if (command.announce)
        command.announce(randomHex(32));
    SP_TRY(sendRequest(socket, {{Verb::Run}, {}, {input.readEnd.get(), output.writeEnd.get(), errors.writeEnd.get()}},
                       command.argv));
    input.readEnd.close();
    output.writeEnd.close();
    errors.writeEnd.close();

    makeNonBlocking(input.writeEnd.get());
    const auto write = [&input](std::string_view bytes, const Call &feeding) {
        return writeAll(input.writeEnd.get(), bytes, feeding);
    };
    InputFeeder feeder(command.input, write, [&input] { input.writeEnd.close(); }, call);

    std::array outputs = {OutputPipe{std::move(output.readEnd), command.output},
                          OutputPipe{std::move(errors.readEnd), command.errorOutput}};
    const Call running = command.timeout ? call.within(*command.timeout) : call;
    const Result<int> exitCode = relayUntilExit(socket, outputs, running);
    if (exitCode) {
        SP_TRY(feeder.finish());
        return CommandOutcome{*exitCode};
    }

    const bool ended = endJob(socket);
    return outcomeOfUnfinished(command, exitCode.error(), ended, "in the sandbox", call);
}

Result<std::unique_ptr<TerminalChannel>> LocalCommands::openTerminal(const TerminalRequest &request, const Call &call)
{
    Descriptor socket = SP_TRY(m_folder.connect()).socket;
    if (request.announce)
        request.announce(randomHex(32));
    const init_protocol::Header header{.verb = request.program.argv.empty() ? Verb::Terminal : Verb::Program,
                                       .columns = static_cast<std::uint16_t>(request.size.columns),
                                       .rows = static_cast<std::uint16_t>(request.size.rows)};
    SP_TRY(sendRequest(socket, {header}, wordsOf(request)));
    InitReply reply = SP_TRY(awaitReply(socket, call));
    if (!reply.descriptor)
        return fail(ErrorKind::Failed, "The sandbox could not start another process.");
    return std::make_unique<LocalTerminal>(std::move(socket), std::move(reply.descriptor));
}

} // namespace sandpiper::local
