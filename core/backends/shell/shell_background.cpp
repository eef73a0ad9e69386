#include "core/backends/shell/shell_background.h"

#include "core/backends/shell/process_scripts.h"
#include "core/base/secrets/masking.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr int jobLivesOn = 1;
constexpr int jobIsUnknown = 3;
constexpr size_t maxJobCommandLength = 1000;

// `report N` prints one line: the number, the state, whether the output was cut, and the command.
constexpr std::string_view jobFunctions = R"sh(
jobs=$1; shift
report() {
    [ -f "$jobs/$1/pid" ] && read -r pid <"$jobs/$1/pid" || return 3
    how=killed; cut=whole
    if describe "$pid" 2>/dev/null && [ $state != Z ]; then how=running
    elif [ -s "$jobs/$1/exit" ] && [ ! -e "$jobs/$1/killed" ]; then read -r how <"$jobs/$1/exit"; fi
    [ -e "$jobs/$1/cut" ] && cut=cut
    IFS= read -r line <"$jobs/$1/command"
    printf '%s %s %s %s\n' "$1" "$how" $cut "$line"
}
)sh";

// What is written beyond the limit is read and dropped, so that the command goes on. The command waits for the process
// that collects its output, which could no longer start once the command had reached the limit on processes.
constexpr std::string_view startJob = R"sh(
number=$1 retired=$2 blocks=$3 line=$4; shift 4
mkdir -p "$jobs" && rm -rf "$jobs/$retired" || exit 2
until mkdir "$jobs/$number" 2>/dev/null; do [ -e "$jobs/$number" ] || exit 2; number=$((number + 1)); done
job=$jobs/$number
printf '%s\n' "$line" >"$job/command" && true >"$job/output" || exit 2
SANDPIPER_JOB=$number. $(command -v setsid) sh -c '
job=$1 blocks=$2; shift 2
{
    tries=0
    until [ -e "$job/collecting" ] || [ $((tries += 1)) -gt 500 ]; do sleep 0.01 2>/dev/null; done
    (exec "$@"); echo $? >"$job/exit"
} 2>&1 | {
    (trap "" XFSZ; ulimit -f $blocks; true >"$job/collecting"; exec cat >>"$job/output") || true >"$job/cut"
    cat >/dev/null
}' sh "$job" $blocks "$@" </dev/null >/dev/null 2>&1 &
echo $! >"$job/pid"
echo $number
)sh";

constexpr std::string_view listJobs = R"sh(
for job in "$jobs"/*; do report "${job##*/}"; done
exit 0
)sh";

constexpr std::string_view readJob = R"sh(
report $1 || exit 3
exec tail -c +$2 "$jobs/$1/output"
)sh";

constexpr std::string_view findJobLeader = R"sh(
report $1 || exit 3
[ "$how" = running ] && true >"$jobs/$1/killed"
mark=SANDPIPER_JOB=$1. leader=
cd /proc
is_marked "$pid" && leader=$pid
)sh";

std::optional<BackgroundJob> jobIn(std::string_view line)
{
    const std::vector<std::string> words = split(line, ' ');
    const std::optional<int> number = words.size() < 3 ? std::nullopt : parseInteger<int>(words[0]);
    if (!number || *number < 1 || *number == INT_MAX)
        return std::nullopt;
    const std::string_view command = trimmed(line.substr(line.find(words[2]) + words[2].size()));
    return BackgroundJob{*number, words[1] == "running", parseInteger<int>(words[1]), words[2] == "cut",
                         std::string(command.substr(0, maxJobCommandLength))};
}

} // namespace

ShellBackground::ShellBackground(Commands &commands, RunAnnouncer announce, const std::string &sessionId)
    : m_commands(commands)
    , m_announce(std::move(announce))
    , m_folder("/dev/shm/.sandpiper-jobs-" + fingerprint(sessionId))
{}

Result<int> ShellBackground::startBehind(const std::vector<std::string> &prefix, const std::vector<std::string> &argv,
                                         const Call &call)
{
    const std::vector<BackgroundJob> jobs = SP_TRY(list(call));
    const auto ended = std::ranges::find(jobs, false, &BackgroundJob::isRunning);
    const bool isFull = jobs.size() >= maxJobs;
    if (isFull && ended == jobs.end())
        return fail(ErrorKind::TooLarge, counted(maxJobs, "background command") + " are running, which is the limit.",
                    {}, "Kill one first.");

    constexpr std::uint64_t shellsBlock = 512;
    std::vector<std::string> arguments = {std::to_string(jobs.empty() ? 1 : jobs.back().number + 1),
                                          std::to_string(isFull ? ended->number : 0),
                                          std::to_string(maxOutput / shellsBlock),
                                          printable(firstBytes(maskSecrets(commandLine(argv)), maxJobCommandLength))};
    arguments.insert(arguments.end(), prefix.begin(), prefix.end());
    arguments.insert(arguments.end(), argv.begin(), argv.end());
    if (const auto number = parseInteger<int>(trimmed(SP_TRY(runScript(startJob, {.argv = arguments}, call)))))
        return *number;
    return fail(ErrorKind::Malformed, "The sandbox did not say whether the command was started.");
}

Result<std::vector<BackgroundJob>> ShellBackground::list(const Call &call)
{
    std::vector<BackgroundJob> jobs;
    for (const std::string &line : split(SP_TRY(runScript(listJobs, {.needsWorkDir = false}, call)), '\n')) {
        if (const std::optional<BackgroundJob> job = jobIn(line))
            jobs.push_back(*job);
    }
    std::ranges::sort(jobs, {}, &BackgroundJob::number);
    return jobs;
}

Result<BackgroundJob> ShellBackground::read(int number, std::uint64_t offset, const ByteSink &sink, const Call &call)
{
    const std::vector<std::string> arguments = {std::to_string(number), std::to_string(offset + 1)};
    const std::string answer = SP_TRY(runScript(readJob, {.argv = arguments, .needsWorkDir = false}, call));
    const size_t lineEnd = answer.find('\n');
    const std::optional<BackgroundJob> job = jobIn(answer.substr(0, lineEnd));
    if (!job || lineEnd == std::string::npos)
        return fail(ErrorKind::Malformed, "The sandbox's record of that command could not be understood.");
    SP_TRY(sink(std::string_view(answer).substr(lineEnd + 1)));
    return *job;
}

Result<void> ShellBackground::kill(int number, const Call &call)
{
    const std::string script = std::string(findJobLeader).append(process_scripts::endTree);
    SP_TRY(runScript(script, {.argv = {std::to_string(number)}, .needsWorkDir = false}, call));
    return {};
}

Result<std::string> ShellBackground::runScript(std::string_view script, Command command, const Call &call)
{
    std::string output;
    std::string complaint;
    const std::string whole = fmt::format("{}{}{}", process_scripts::functions, jobFunctions, script);
    command.argv.insert(command.argv.begin(), {"sh", "-c", whole, "sandpiper", m_folder});
    command.output = collectInto(output, maxOutput + 64 * kibibyte);
    command.errorOutput = collectInto(complaint, mebibyte);
    command.announce = m_announce;
    switch (SP_TRY(m_commands.run(command, call.within(30s))).exitCode.value_or(-1)) {
    case 0:
        return output;
    case jobLivesOn:
        return fail(ErrorKind::Failed, "The command was not contained: some of its processes may still be running.", {},
                    "Killing the sandbox would end it.");
    case jobIsUnknown:
        return fail(ErrorKind::NotFound, "There is no background command with that number.");
    case notFoundExitCode:
        return fail(ErrorKind::Unsupported, "Background commands need a shell and its usual programs in the sandbox.");
    default:
        return fail(ErrorKind::Failed, "The sandbox's shell could not complete the request.",
                    std::string(trimmed(complaint)).substr(0, kibibyte),
                    "The sandbox may be at its limit on processes, or its /dev/shm full.");
    }
}

} // namespace sandpiper
