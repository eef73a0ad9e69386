#include "core/backends/engine/commands/engine_commands.h"

#include "core/backends/common/input_feeder.h"
#include "core/backends/engine/api/frames.h"
#include "core/backends/engine/commands/launch_error_filter.h"
#include "core/backends/shell/process_scripts.h"
#include "core/base/formats/shell_syntax.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::engine {
namespace {

Result<void> checkArguments(const std::vector<std::string> &argv)
{
    if (const auto unfit = std::ranges::find_if_not(argv, isUtf8); unfit != argv.end())
        return fail(ErrorKind::Invalid,
                    "An engine accepts only UTF-8 arguments, and “" + printable(*unfit) + "” is not.");
    return {};
}

} // namespace

class EngineCommands::Terminal final : public TerminalChannel
{
public:
    Terminal(EngineCommands commands, Exec exec)
        : m_commands(std::move(commands))
        , m_exec(std::move(exec))
    {}

    Result<size_t> read(std::span<char> buffer, const Call &call) override
    {
        Result<size_t> count = m_exec.stream->read(buffer, call);
        m_outputEnded = count == size_t(0);
        return count;
    }

    Result<void> write(std::string_view bytes, const Call &call) override { return m_exec.stream->write(bytes, call); }

    Result<void> resize(TerminalSize size, const Call &call) override
    {
        const std::string target = fmt::format("/exec/{}/resize?h={}&w={}", m_exec.id, size.rows, size.columns);
        // An engine answers the start of an exec before the process exists, and refuses to resize it until then.
        Result<Json> answer = m_commands.m_engine->client.post(target, {}, call.within(5s));
        for (Milliseconds pause = 10ms; !answer && pause < 1s && sleepFor(pause, call.stop); pause *= 2)
            answer = m_commands.m_engine->client.post(target, {}, call.within(5s));
        SP_TRY(std::move(answer));
        return {};
    }

    Result<std::string> foregroundProgram(const Call &call) override
    {
        std::string line;
        const Command look{.argv = {"sh", "-c",
                                    fmt::format("{}{}{}", process_scripts::functions, process_scripts::findMarkedExec,
                                                process_scripts::printForeground),
                                    "sandpiper", m_exec.mark},
                           .needsWorkDir = false,
                           .output = collectInto(line, 128 * kibibyte),
                           .announce = m_commands.internalAnnouncer()};
        if (SP_TRY(m_commands.run(look, call)).exitCode != 0)
            return TerminalChannel::foregroundProgram(call);
        const std::vector<std::string> argv = split(line, '\0');
        return argv.size() == 1 && isShell(argv.front()) ? "" : commandLine(argv);
    }

    Result<std::optional<int>> close(const Call &call) override
    {
        if (const std::optional<int> code = SP_TRY(m_commands.exitCodeOf(m_exec, m_outputEnded ? 2s : 0s, call)))
            return code;
        if (!m_commands.end(m_exec, process_scripts::hangUp))
            return fail(ErrorKind::Failed, "The shell may still be running in the container.");
        return std::nullopt;
    }

private:
    EngineCommands m_commands;
    Exec m_exec;
    bool m_outputEnded = false;
};

EngineCommands::EngineCommands(std::shared_ptr<Engine> engine, SessionInfo session)
    : m_engine(std::move(engine))
    , m_session(std::move(session))
{}

RunAnnouncer EngineCommands::internalAnnouncer() const
{
    return [engine = m_engine, session = m_session](const std::string &runId) {
        if (engine->context.announceInternalRun)
            engine->context.announceInternalRun(session, runId);
    };
}

Result<CommandOutcome> EngineCommands::run(const Command &command, const Call &call)
{
    SP_TRY(checkArguments(command.argv));
    const Exec exec = SP_TRY(start(command, std::nullopt, call));

    const auto write = [&exec](std::string_view bytes, const Call &feeding) {
        return exec.stream->write(bytes, feeding);
    };
    const auto closeInput = [&] {
        if (command.input)
            exec.stream->closeWriting();
    };
    InputFeeder feeder(command.input, write, closeInput, call);

    const Result<int> exitCode = relay(exec, command, command.timeout ? call.within(*command.timeout) : call);
    const Result<void> fed = feeder.finish();
    if (exitCode)
        return fed.map([&exitCode] { return CommandOutcome{*exitCode}; });

    const bool ended = end(exec, process_scripts::endTree);
    return outcomeOfUnfinished(command, exitCode.error(), ended, "in the container", call);
}

Result<std::unique_ptr<TerminalChannel>> EngineCommands::openTerminal(const TerminalRequest &request, const Call &call)
{
    if (request.program.argv.empty())
        return asUser(request.shell.user).openShell(request, call);
    SP_TRY(checkArguments(request.program.argv));
    return openOnTerminal(
        {.argv = request.program.argv, .announce = request.announce, .environment = request.program.environment},
        request, call);
}

EngineCommands EngineCommands::asUser(const std::string &user) const
{
    EngineCommands other = *this;
    other.m_user = user;
    return other;
}

Result<std::unique_ptr<TerminalChannel>> EngineCommands::openShell(const TerminalRequest &request, const Call &call)
{
    const std::string &chosen = request.shell.program;
    std::string found;
    const Command search{
        .argv = {"sh", "-c", R"(command -v "${2:-bash}" >/dev/null && echo there; [ -x "$1" ] && echo folder; exit 0)",
                 "sandpiper", m_session.workDir, chosen},
        .needsWorkDir = false,
        .output = collectInto(found, 4 * kibibyte),
        .errorOutput = collectInto(found, 4 * kibibyte),
        .announce = internalAnnouncer()};
    const CommandOutcome searched = SP_TRY(run(search, call.within(EngineClient::requestTimeout)));
    if (searched.exitCode == notFoundExitCode && chosen.empty())
        return fail(ErrorKind::Unsupported, printable(m_session.name) + " has no shell.", {},
                    "Its files and logs can still be read.");
    if (searched.exitCode != 0 && searched.exitCode != notFoundExitCode)
        return fail(ErrorKind::Failed,
                    request.shell.user.empty()
                        ? "A shell could not be started."
                        : "A shell could not be started as " + printable(request.shell.user) + ".",
                    std::string(trimmed(found)));

    if (searched.exitCode == 0 && !chosen.empty() && !contains(found, "there"))
        return fail(ErrorKind::NotFound,
                    printable(m_session.name) + " has no program named " + printable(chosen) + ".");
    const std::string usual = contains(found, "there") ? "bash" : "sh";
    const Command shell{.argv = {chosen.empty() ? usual : chosen},
                        .needsWorkDir = contains(found, "folder"),
                        .announce = request.announce};
    return openOnTerminal(shell, request, call);
}

Result<std::unique_ptr<TerminalChannel>> EngineCommands::openOnTerminal(Command command, const TerminalRequest &request,
                                                                        const Call &call)
{
    command.argv.insert(command.argv.begin(), request.prefix.begin(), request.prefix.end());
    Exec exec = SP_TRY(start(command, request.size, call));
    auto terminal = std::make_unique<Terminal>(*this, std::move(exec));
    // Engines before API 1.42 ignore the size that was sent at creation.
    ignoreFailure(terminal->resize(request.size, call));
    return terminal;
}

Result<EngineCommands::Exec> EngineCommands::start(const Command &command, std::optional<TerminalSize> terminal,
                                                   const Call &call)
{
    Exec exec{.mark = "SANDPIPER_RUN=" + randomHex(16)};
    Json settings = {{"Cmd", command.argv},
                     {"WorkingDir", command.needsWorkDir ? m_session.workDir : "/"},
                     {"AttachStdin", terminal || command.input},
                     {"AttachStdout", true},
                     {"AttachStderr", true},
                     // Otherwise the engine holds back Ctrl+P and lets go of the stream at Ctrl+P Ctrl+Q.
                     {"DetachKeys", "ctrl-^,ctrl-^,ctrl-^,ctrl-],ctrl-^,ctrl-_,ctrl-^,ctrl-]"}};
    for (const auto &[name, value] : command.environment)
        settings["Env"].push_back(name + "=" + value);
    settings["Env"].push_back(exec.mark);
    if (!m_user.empty())
        settings["User"] = m_user;
    Json streams = {{"Detach", false}, {"Tty", terminal.has_value()}};
    if (terminal) {
        settings["Env"].insert(settings["Env"].end(), {"TERM=xterm-256color", "COLORTERM=truecolor"});
        settings["Tty"] = true;
        settings["ConsoleSize"] = {terminal->rows, terminal->columns};
        streams["ConsoleSize"] = settings["ConsoleSize"];
    }

    const Json created =
        SP_TRY(m_engine->client.post("/containers/" + urlEscaped(m_session.id) + "/exec", settings, call));
    exec.id = urlEscaped(JsonView(created)["Id"].text());
    if (command.announce)
        command.announce(exec.id);
    exec.stream = SP_TRY(m_engine->client.upgrade("/exec/" + exec.id + "/start", streams, call));
    return exec;
}

Result<int> EngineCommands::relay(const Exec &exec, const Command &command, const Call &call)
{
    const auto source = [&exec](std::span<char> buffer, const Call &reading) {
        return exec.stream->read(buffer, reading);
    };
    LaunchErrorFilter complaint;
    const Result<void> drained =
        FrameSplitter(complaint.guard(command.output), complaint.guard(command.errorOutput)).drain(source, call);
    // An engine that closes the connection with our input unread resets it; the exit code tells that from a fault.
    const bool wasReset = command.input && failedWith(drained, ErrorKind::Unreachable);
    if (!drained && !wasReset)
        return Failure(drained.error());
    const std::optional<int> code = SP_TRY(exitCodeOf(exec, 5s, {.stop = call.stop}));
    if (!code)
        return fail(ErrorKind::Unreachable,
                    "The connection ended before the command finished, so its outcome is not known.");

    const LaunchErrorFilter::Cause cause = SP_TRY(complaint.settle(*code));
    if (cause == LaunchErrorFilter::Cause::None)
        return *code;
    if (cause == LaunchErrorFilter::Cause::NoWorkDir)
        return fail(ErrorKind::NotFound, "The work directory " + printable(m_session.workDir) + " cannot be entered.",
                    {}, "Open a shell, which will start in /, and recreate the folder.");
    // Report the error as a shell would, whichever engine this is.
    const bool missing = cause == LaunchErrorFilter::Cause::NoProgram;
    const std::string why = missing ? "No such file or directory" : std::string(trimmed(complaint.text()));
    if (command.errorOutput)
        SP_TRY(command.errorOutput(command.argv.front() + ": " + why + "\n"));
    return missing ? notFoundExitCode : notRunnableExitCode;
}

Result<std::optional<int>> EngineCommands::exitCodeOf(const Exec &exec, Milliseconds wait, const Call &call)
{
    const Call waiting = call.within(wait);
    for (Milliseconds pause = 1ms; true; pause = std::min(2 * pause, 100ms)) {
        Result<Json> answer = m_engine->client.get("/exec/" + exec.id + "/json", call);
        if (failedWith(answer, ErrorKind::NotFound))
            return fail(ErrorKind::Unreachable, "The container stopped while this was running.");
        const Json facts = SP_TRY(std::move(answer));
        const JsonView state = facts;
        if (!state["Running"].isTrue() && state["ExitCode"].integer())
            return state["ExitCode"].integer();
        if (!waiting.check())
            return std::nullopt;
        sleepFor(pause, call.stop);
    }
}

bool EngineCommands::end(const Exec &exec, std::string_view script)
{
    // This follows a cancellation, so it cannot use the caller's Call; and it must not hold up quitting for long.
    const Call call = Call().within(3s);
    const auto hasEnded = [&](Milliseconds wait) { return exitCodeOf(exec, wait, call).value_or(std::nullopt); };
    const Command killer{
        .argv = {"sh", "-c", fmt::format("{}{}{}", process_scripts::functions, process_scripts::findMarkedExec, script),
                 "sandpiper", exec.mark},
        .needsWorkDir = false,
        .announce = internalAnnouncer()};
    const Result<Exec> started = start(killer, std::nullopt, call);
    return started && relay(*started, killer, call) == 0 && hasEnded(2s);
}

} // namespace sandpiper::engine
