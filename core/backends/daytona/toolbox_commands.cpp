#include "core/backends/daytona/toolbox_commands.h"

#include "core/backends/shell/printf_escaped.h"
#include "core/backends/shell/process_scripts.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <ranges>
#include <thread>

namespace sandpiper::daytona {
namespace {

constexpr size_t outputPerAnswer = mebibyte;
constexpr std::uint64_t maxOutput = 256 * mebibyte;
constexpr size_t inputPerUpload = 4 * mebibyte;
constexpr std::uint64_t maxInput = 4 * gibibyte;

// $1 is the run's folder, $2 how many blocks of a stream are kept, $3 where to start and $4 "-" if that is only a
// guess. The rest is the command. A part of the input is named in.NUMBER.SIZE, which shows when all of it has come; an
// empty one ends it.
constexpr std::string_view runnerScript = R"sh(
run=$1 blocks=$2 place=$3 guessed=$4; shift 4
keep() { ulimit -f $blocks; exec cat >>"$run/$1"; }
feed() {
    n=0
    while [ -e "$run/fed" ] && [ ! -e "$run/status" ]; do
        for part in "$run"/in.$n.*; do size=${part##*.}; done
        [ -e "$part" ] && [ $(wc -c <"$part") = $size ] || { sleep 0.05; continue; }
        [ $size != 0 ] && cat "$part" || return
        rm "$part"; n=$((n + 1))
    done
}
start() {
    [ -z "$place" ] || cd "$place" 2>/dev/null || [ -n "$guessed" ] || { echo "There is no folder $place." >&2; exit 126; }
    command -v -- "$1" >/dev/null || { printf '%s: No such file or directory\n' "$1" >&2; exit 127; }
    exec "$@"
}
feed | { { (start "$@") 2>&3 3>&-; echo $? >"$run/status"; } | keep out; } 3>&1 | keep err
mv "$run/status" "$run/code"
)sh";

// $1 is the runner, $2 its mark, $3 not empty if there is input, and the rest are printf formats of its arguments.
constexpr std::string_view launchScript = R"sh(
for tool in base64 head tail wc; do command -v $tool >/dev/null || { echo "It has no $tool."; exit 1; }; done
(umask 077; mkdir "$run") && : >"$run/out" >"$run/err" || exit
runner=$1 mark=$2; [ -z "$3" ] || : >"$run/fed"; shift 3
for word; do
    case $word in *\\*) word=$(printf "x${word}x"); word=${word#x}; word=${word%x};; esac
    shift; set -- "$@" "$word"
done
SANDPIPER_RUN=$mark $(command -v setsid) sh -c "$runner" sandpiper "$run" "$@" >/dev/null 2>&1 &
echo $! >"$run/pid"
)sh";

// Waits a little for news. Prints the next of each stream after $out and $err, and then, once there is no more, the
// exit code.
constexpr std::string_view collectScript = R"sh(
cd "$run" && read -r pid <pid || exit
has() { [ $(($(wc -c <$1) - $2)) -ge $3 ]; }
has out $out $most || for pause in $pauses; do
    [ -e code ] || [ ! -e /proc/$pid/cwd ] && break
    if [ $pause != 0.01 ]; then has out $out 1 || has err $err 1 && break; fi
    sleep $pause
done
code=; [ -e /proc/$pid/cwd ] || code=lost; [ ! -e code ] || read -r code <code
has out $out $most || has err $err $most && code=
echo '#'; tail -c +$((out + 1)) out | head -c $most | base64
echo '#'; tail -c +$((err + 1)) err | head -c $most | base64
echo "#$code."
[ -z "$code" ] || [ "$code" = lost ] || rm -rf "$run"
)sh";

// A start that is still on its way finds the folder taken.
constexpr std::string_view findRunnerScript = R"sh(
run=$1 mark=$2
mkdir "$run" 2>/dev/null && exit
[ -e "$run/pid" ] || sleep 0.5
trap 'rm -rf "$run"' EXIT
cd /proc
for p in [0-9]*; do is_marked $p 2>/dev/null && leader=$p && break; done
[ -n "$leader" ] || exit 0
)sh";

/// One command, from its start to the removal of its folder.
class Run
{
public:
    Run(Toolbox &toolbox, const Command &command)
        : m_toolbox(toolbox)
        , m_command(command)
    {}

    [[nodiscard]] const std::string &mark() const { return m_mark; }

    /// Starts the command, and returns its exit code if it has already ended.
    Result<std::optional<int>> launch(const std::string &place, bool isGuess, const Call &call)
    {
        constexpr size_t blockSize = 512;
        std::vector<std::string> arguments = {std::string(runnerScript),    m_mark,
                                              m_command.input ? "fed" : "", std::to_string(maxOutput / blockSize),
                                              printfEscaped(place),         isGuess ? "-" : ""};
        for (const std::string &word : m_command.argv)
            arguments.push_back(printfEscaped(word));
        const std::string script = fmt::format("{}{}{}", variables(!m_command.input), launchScript, collectScript);
        return pass(SP_TRY(m_toolbox.run(script, arguments, call)));
    }

    Result<int> awaitEnd(const Call &call)
    {
        while (true) {
            const std::string script = variables(true).append(collectScript);
            if (const std::optional<int> exitCode = SP_TRY(pass(SP_TRY(m_toolbox.run(script, {}, call)))))
                return *exitCode;
        }
    }

    /// Whatever has come within a moment goes as one part. A source that fails has ended.
    Result<void> feed(const Call &call)
    {
        std::string buffer(inputPerUpload, '\0');
        std::uint64_t sent = 0;
        const auto readInto = [this](std::span<char> room, const Call &reading) {
            const Result<size_t> count = m_inputOutcome ? m_command.input(room, reading) : 0;
            if (!count && !failedWith(count, ErrorKind::TimedOut) && !failedWith(count, ErrorKind::Cancelled))
                m_inputOutcome = Failure(count.error());
            return count.value_or(0);
        };
        for (std::uint64_t part = 0;; ++part) {
            size_t size = readInto(buffer, call);
            const Call gathering = call.within(50ms);
            for (size_t more = size; more > 0 && size < buffer.size(); size += more)
                more = readInto(std::span(buffer).subspan(size), gathering);
            sent += size;
            if (sent > maxInput)
                return fail(ErrorKind::TooLarge, "At most " + formatSize(maxInput) + " can be sent through Daytona.");
            SP_TRY(call.check());
            SP_TRY(m_toolbox.upload(fmt::format("{}/in.{}.{}", m_folder, part, size), buffer.substr(0, size), call));
            if (size == 0)
                return {};
        }
    }

    [[nodiscard]] const Result<void> &inputOutcome() const { return m_inputOutcome; }
    [[nodiscard]] bool wroteTooMuch() const { return std::max(m_outputSize, m_errorsSize) >= maxOutput; }

    // These two may follow a cancellation, so they cannot use the caller's Call, nor hold up quitting for long.
    [[nodiscard]] bool end()
    {
        const std::string script = fmt::format("{}{}exec 2>/dev/null{}", process_scripts::functions, findRunnerScript,
                                               process_scripts::endTree);
        return m_toolbox.run(script, {m_folder, m_mark}, Call().within(6s)).has_value();
    }

    /// An upload that came too late would have made the folder again.
    void discardInput() { ignoreFailure(m_toolbox.run(R"(rm -rf "$1")", {m_folder}, Call().within(6s))); }

private:
    [[nodiscard]] std::string variables(bool waits) const
    {
        // A short command is worth waiting for, even if it has printed something.
        constexpr std::string_view pauses = "0.01 0.01 0.01 0.01 0.01 0.01 0.01 0.01 0.05 0.1 0.1 0.2 0.2 0.3 0.5 0.5";
        return fmt::format("run={} out={} err={} most={} pauses='{}'", m_folder, m_outputSize, m_errorsSize,
                           outputPerAnswer, waits ? pauses : "");
    }

    /// Hands on what collectScript printed. The user's shell may have printed something of its own first.
    Result<std::optional<int>> pass(std::string printed)
    {
        std::erase(printed, '\n');
        std::array<std::string, 3> fields;
        for (std::string &field : fields | std::views::reverse) {
            const size_t start = printed.rfind('#');
            if (start == std::string::npos)
                return fail(ErrorKind::Malformed, "The sandbox's answer could not be understood.");
            field = printed.substr(start + 1);
            printed.resize(start);
        }
        SP_TRY(passStream(fields[0], m_command.output, m_outputSize));
        SP_TRY(passStream(fields[1], m_command.errorOutput, m_errorsSize));
        if (wroteTooMuch())
            return fail(ErrorKind::TooLarge, "The command wrote too much.");
        if (fields[2] == ".")
            return std::nullopt;
        if (const std::optional<int> exitCode = parseInteger<int>(fields[2].substr(0, fields[2].find('.'))))
            return exitCode;
        return fail(ErrorKind::Failed, "The command ended without an exit status.", {},
                    "It may have been killed, or the sandbox's /tmp may be full.");
    }

    static Result<void> passStream(const std::string &digits, const ByteSink &sink, std::uint64_t &size)
    {
        const std::optional<std::string> bytes = decodeBase64(digits);
        if (!bytes)
            return fail(ErrorKind::Malformed, "The sandbox's answer could not be understood.");
        size += bytes->size();
        return sink && !bytes->empty() ? sink(*bytes) : Result<void>();
    }

    Toolbox &m_toolbox;
    const Command &m_command;
    std::string m_mark = randomHex(32);
    std::string m_folder = "/tmp/.sandpiper-" + randomHex(16);
    std::uint64_t m_outputSize = 0;
    std::uint64_t m_errorsSize = 0;
    Result<void> m_inputOutcome;
};

/// An upload that fails ends the wait, since the command would wait for the rest for ever.
Result<int> awaitWhileFeeding(Run &run, const Call &call)
{
    JointStop over({call.stop});
    Result<void> fed;
    std::jthread feeder([&](const std::stop_token &stop) {
        fed = run.feed({.stop = stop, .progress = call.progress});
        if (!fed && !stop.stop_requested())
            over.request();
    });
    Result<int> exitCode = run.awaitEnd({over.token(), call.deadline});
    feeder.request_stop();
    feeder.join();
    if (exitCode)
        run.discardInput();
    if (!fed && !failedWith(fed, ErrorKind::Cancelled))
        return Failure(fed.error());
    SP_TRY(run.inputOutcome());
    return exitCode;
}

} // namespace

ToolboxCommands::ToolboxCommands(Toolbox &toolbox, std::string workDir)
    : m_toolbox(toolbox)
    , m_workDir(std::move(workDir))
{}

Result<CommandOutcome> ToolboxCommands::run(const Command &command, const Call &call)
{
    const bool isGuess = !SP_TRY(m_toolbox.knowsWorkDir(call));
    Run run(m_toolbox, command);
    if (command.announce)
        command.announce(run.mark());

    const Call running = command.timeout ? call.within(*command.timeout) : call;
    Result<int> exitCode = run.launch(command.needsWorkDir ? m_workDir : "", isGuess, running)
                               .and_then([&](std::optional<int> atOnce) -> Result<int> {
                                   if (atOnce)
                                       return *atOnce;
                                   return command.input ? awaitWhileFeeding(run, running) : run.awaitEnd(running);
                               });
    if (exitCode)
        return CommandOutcome{*exitCode};

    const bool hasStopped = failedWith(exitCode, ErrorKind::Conflict) || failedWith(exitCode, ErrorKind::NotFound);
    const bool ended = run.end() || hasStopped;
    if (run.wroteTooMuch())
        return CommandOutcome{.mayStillRun = !ended, .truncated = true, .endedForOutput = true};
    if (command.timeout && call.check() && !running.check())
        return CommandOutcome{.mayStillRun = !ended};
    if (!ended)
        return mayStillRun(exitCode.error(), "The command may still be running in the sandbox.");
    return Failure(exitCode.error());
}

} // namespace sandpiper::daytona
