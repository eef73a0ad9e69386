#include "core/backends/kubernetes/pod_commands.h"

#include "core/backends/common/input_feeder.h"
#include "core/backends/kubernetes/pod_facts.h"
#include "core/backends/shell/process_scripts.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace sandpiper::kubernetes {
namespace {

constexpr size_t maxGatheredInput = 64 * mebibyte;

// $1 is the mark, $2 the folder and $3 is empty if there is no input, "open" if it can be closed, and otherwise its
// length. Over input that is left unread a cluster may hang, or report success for a failure. So the script drains it,
// after saying on the error stream that no more is wanted.
constexpr const char *podStartScript = R"sh(export "$1"; [ -z "$2" ] || cd "$2" || exit 126; length=$3; shift 3
command -v -- "$1" >/dev/null || { printf '%s: No such file or directory\n' "$1" >&2; exit 127; }
if [ "$length" = open ]; then
    (exec "$@"); code=$?
    printf '\001%s' "$SANDPIPER_RUN" >&2; cat >/dev/null
    exit $code
fi
[ -z "$length" ] || exec sh -c 'head -c "$0" | { (exec "$@"); code=$?; cat >/dev/null; exit $code; }' "$length" "$@"
exec "$@")sh";

// The first size comes by a message, a moment after the start.
constexpr const char *podShellScript = R"sh(export "$1" TERM=xterm-256color COLORTERM=truecolor; cd "$2" 2>/dev/null
stty rows $3 cols $4 2>/dev/null; exec "${5:-$(command -v bash || echo sh)}")sh";

Result<int> relayExec(ExecStream &stream, const Command &command, const Call &call)
{
    while (const std::optional<ExecStream::Piece> piece = SP_TRY(stream.next(call))) {
        if (const ByteSink &sink = piece->channel == ExecStream::Output ? command.output : command.errorOutput)
            SP_TRY(sink(piece->bytes));
    }
    return stream.exitCode();
}

/// Takes `notice` out of a stream, and requests a stop when it has come. What could be its start waits in `held`.
ByteSink withoutNotice(ByteSink sink, std::string notice, std::string &held, std::stop_source &heard)
{
    return [sink = std::move(sink), notice = std::move(notice), &held, &heard](std::string_view bytes) {
        std::string text = std::exchange(held, {}).append(bytes);
        if (const size_t at = text.find(notice); at != std::string::npos) {
            text.erase(at, notice.size());
            heard.request_stop();
        } else if (const size_t start = text.rfind(notice.front());
                   start != std::string::npos && !heard.stop_requested() && notice.starts_with(text.substr(start))) {
            held = text.substr(start);
            text.resize(start);
        }
        return sink && !text.empty() ? sink(text) : Result<void>();
    };
}

ByteSource endingAt(ByteSource source, std::stop_token enough)
{
    return [source = std::move(source), enough = std::move(enough)](std::span<char> buffer, const Call &call) {
        const JointStop either({call.stop, enough});
        const Result<size_t> count = source(buffer, {either.token(), call.deadline, call.progress});
        return enough.stop_requested() ? Result<size_t>(0) : count;
    };
}

std::string newMark()
{
    return "SANDPIPER_RUN=" + randomHex(16);
}

} // namespace

class PodCommands::Terminal final : public TerminalChannel
{
public:
    Terminal(PodCommands commands, ExecStream stream, std::string mark)
        : m_commands(std::move(commands))
        , m_stream(std::move(stream))
        , m_mark(std::move(mark))
    {}

    Result<size_t> read(std::span<char> buffer, const Call &call) override
    {
        if (m_unread.empty())
            m_unread = SP_TRY(m_stream.next(call)).value_or(ExecStream::Piece()).bytes;
        if (m_unread.empty() && failedWith(m_stream.exitCode(), ErrorKind::NotFound))
            return fail(ErrorKind::Unsupported, printable(m_commands.m_session.name) + " has no shell.", {},
                        "Its logs can still be read.");
        if (m_unread.empty())
            SP_TRY(m_stream.exitCode());
        return moveInto(buffer, m_unread);
    }

    Result<void> write(std::string_view bytes, const Call &call) override
    {
        return m_stream.send(ExecStream::Input, bytes, call);
    }

    Result<void> resize(TerminalSize size, const Call &call) override
    {
        return m_stream.send(ExecStream::Resize, toJsonText({{"Width", size.columns}, {"Height", size.rows}}), call);
    }

    Result<std::optional<int>> close(const Call &) override
    {
        if (m_stream.hasEnded())
            return SP_TRY(m_stream.exitCode());
        if (!m_commands.end(m_stream, m_mark, process_scripts::hangUp))
            return fail(ErrorKind::Failed, "The shell may still be running in the pod.");
        return std::nullopt;
    }

private:
    PodCommands m_commands;
    ExecStream m_stream;
    std::string m_mark;
    std::string m_unread;
};

PodCommands::PodCommands(std::shared_ptr<Cluster> cluster, SessionInfo session)
    : m_cluster(std::move(cluster))
    , m_session(std::move(session))
{}

Result<ExecStream> PodCommands::open(std::vector<std::string> argv, bool hasInput, bool hasTerminal,
                                     const Call &call) const
{
    // Exec goes by name, which another pod may have taken since.
    const Json pod = SP_TRY(fetchPod(*m_cluster, m_session, call));
    const ExecStream::Request request{podNameOf(m_session), containerOf(pod, m_session)["name"].text(), std::move(argv),
                                      hasInput, hasTerminal};
    for (const SessionInfo &present : sessionsOfPod(pod, *m_cluster)) {
        if (present.id == m_session.id)
            SP_TRY(present.can(Ability::Commands));
    }
    return ExecStream::open(*m_cluster, request, m_cluster->speaksOldExec ? 4 : 5, call);
}

Result<CommandOutcome> PodCommands::run(const Command &command, const Call &call)
{
    SP_TRY(learnExecProtocol(*m_cluster, call));
    if (command.announce)
        command.announce(randomHex(32));
    Result<CommandOutcome> outcome = runOnce(command, true, call);
    if (!failedWith(outcome, ErrorKind::Unsupported))
        return outcome;
    // An image with no shell may still have the program, though some of the input may be gone by now.
    if (!command.input && command.argv.front() != "sh")
        outcome = runOnce(command, false, call);
    if (!failedWith(outcome, ErrorKind::Unsupported))
        return outcome;
    if (command.errorOutput)
        SP_TRY(command.errorOutput((command.input ? "sh" : command.argv.front()) + ": No such file or directory\n"));
    return CommandOutcome{notFoundExitCode};
}

/// Fails as Unsupported if the first program is not there.
Result<CommandOutcome> PodCommands::runOnce(Command command, bool usesShell, const Call &call) const
{
    const bool countsInput = command.input && m_cluster->speaksOldExec;
    if (countsInput && !command.inputSize) {
        std::string whole;
        SP_TRY(pump(command.input, collectInto(whole, maxGatheredInput), call));
        command.inputSize = whole.size();
        command.input = Content::of(std::move(whole)).source();
    }
    const std::string mark = newMark();
    const std::string length = countsInput ? std::to_string(*command.inputSize) : command.input ? "open" : "";
    if (usesShell)
        command.argv.insert(command.argv.begin(), {"sh", "-c", podStartScript, "sh", mark,
                                                   command.needsWorkDir ? m_session.workDir : "", length});
    ExecStream stream = SP_TRY(open(command.argv, static_cast<bool>(command.input), false, call));

    std::stop_source enoughInput;
    std::string heldErrors;
    if (usesShell && command.input && !countsInput) {
        const std::string notice = '\1' + mark.substr(mark.find('=') + 1);
        command.errorOutput = withoutNotice(command.errorOutput, notice, heldErrors, enoughInput);
        command.input = endingAt(command.input, enoughInput.get_token());
    }

    JointStop over({call.stop});
    std::uint64_t sent = 0;
    const auto write = [&](std::string_view bytes, const Call &feeding) {
        sent += bytes.size();
        return stream.send(ExecStream::Input, bytes, feeding);
    };
    const auto closeInput = [&] {
        if (command.input && !countsInput)
            stream.closeInput();
        // The command would wait for the rest for ever.
        if (countsInput && sent < command.inputSize)
            over.request();
    };
    InputFeeder feeder(command.input, write, closeInput, call);
    const Call running{over.token(), command.timeout ? call.within(*command.timeout).deadline : call.deadline};
    const Result<int> exitCode = relayExec(stream, command, running);
    const Result<void> fed = feeder.finish();
    if (exitCode)
        return fed.map([&exitCode] { return CommandOutcome{*exitCode}; });
    if (stream.hasEnded() && failedWith(exitCode, ErrorKind::NotFound))
        return fail(ErrorKind::Unsupported, exitCode.error().message);

    const bool ended = stream.hasEnded() || (usesShell && end(stream, mark, process_scripts::endTree));
    return outcomeOfUnfinished(command, fed ? exitCode.error() : fed.error(), ended, "in the pod", call);
}

Result<std::unique_ptr<TerminalChannel>> PodCommands::openTerminal(const TerminalRequest &request, const Call &call)
{
    SP_TRY(learnExecProtocol(*m_cluster, call));
    if (request.announce)
        request.announce(randomHex(32));
    std::string mark = newMark();
    ExecStream stream =
        SP_TRY(open({"sh", "-c", podShellScript, "sh", mark, m_session.workDir, std::to_string(request.size.rows),
                     std::to_string(request.size.columns), request.shell.program},
                    true, true, call));
    auto terminal = std::make_unique<Terminal>(*this, std::move(stream), std::move(mark));
    ignoreFailure(terminal->resize(request.size, call));
    return terminal;
}

bool PodCommands::end(ExecStream &stream, const std::string &mark, std::string_view script) const
{
    // This follows a cancellation, so it cannot use the caller's Call; and it must not hold up quitting for long.
    const Call call = Call().within(6s);
    const std::string whole =
        fmt::format("{}{}{}", process_scripts::functions, process_scripts::findMarkedExec, script);
    // The first try can come before the program has its mark.
    while (!stream.hasEnded() && call.check()) {
        Result<ExecStream> killer = open({"sh", "-c", whole, "sandpiper", mark}, false, false, call);
        if (!killer || relayExec(*killer, {}, call) != 0)
            return false;
        ignoreFailure(relayExec(stream, {}, call.within(1500ms)));
    }
    return stream.hasEnded();
}

} // namespace sandpiper::kubernetes
