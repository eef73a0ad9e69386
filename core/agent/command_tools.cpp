#include "core/agent/output_filter.h"
#include "core/agent/tool_call.h"
#include "core/base/text.h"
#include "core/gate/session_background.h"

#include <fmt/format.h>

namespace sandpiper::tools {
namespace {

constexpr size_t maxOutput = 100'000;

Result<int> jobNumberIn(const ToolUse &use)
{
    const std::string id = use.arguments["shell_id"].text();
    if (const std::optional<int> number = parseInteger<int>(trimmed(id)); number > 0)
        return *number;
    return fail(ErrorKind::NotFound, "There is no background command “" + printable(id) + "”.", {},
                "list_shells gives their ids.");
}

std::string stateOfJob(const BackgroundJob &job)
{
    return fmt::format("[{}] {}", job.number,
                       job.exitCode && !job.isRunning ? fmt::format("exited (code {})", *job.exitCode) : job.state());
}

} // namespace

Result<ToolReply> execute(const ToolUse &use)
{
    const std::string line = use.arguments["command"].text();
    const std::chrono::seconds limit(*use.arguments["timeout"].integer());
    SP_TRY(use.session->allows(Ability::Commands));
    SP_TRY(use.workspace.admitCommand(line));

    TruncatingSink output{maxOutput};
    const CommandOutcome outcome = SP_TRY(use.session->run({.argv = {"sh", "-c", line},
                                                            .description = line,
                                                            .timeout = limit,
                                                            .output = output.sink(),
                                                            .errorOutput = output.sink()},
                                                           use.call));
    std::string text = withoutDeniedContents(use.workspace, output.bytes)
                       + (output.isTruncated || outcome.truncated ? "\n\n... (output truncated)" : "");
    if (!outcome.exitCode && !outcome.endedForOutput)
        text += fmt::format("\n(It was ended after {} s{})", limit.count(),
                            outcome.mayStillRun ? ", but may still be running" : "");
    if (outcome.exitCode == 0)
        return ToolReply{text.empty() ? "(no output)" : text};
    if (outcome.endedForOutput)
        return ToolReply{"Command failed (it was ended for writing too much):\n" + text};
    return ToolReply{
        fmt::format("Command failed (exit code {}):\n{}", outcome.exitCode.value_or(timedOutExitCode), text)};
}

Result<ToolReply> startJob(const ToolUse &use)
{
    const std::string line = use.arguments["command"].text();
    SP_TRY(use.session->allows(Ability::Background));
    SP_TRY(use.workspace.admitCommand(line));
    const int number = SP_TRY(use.session->background().start({"sh", "-c", line}, use.call));
    use.memory.setOutputRead(number, 0);
    return ToolReply{fmt::format("Started with the shell id {}. read_output returns its output.", number)};
}

Result<ToolReply> readJob(const ToolUse &use)
{
    const int number = SP_TRY(jobNumberIn(use));
    SP_TRY(use.workspace.loadRules());
    const std::uint64_t offset = use.memory.outputRead(number);
    TruncatingSink output{maxOutput};
    const BackgroundJob job = SP_TRY(use.session->background().read(number, offset, output.sink(), use.call));
    use.memory.setOutputRead(number, offset + output.bytes.size());

    std::string text =
        stateOfJob(job) + "\n"
        + (output.bytes.empty() ? "(no new output)" : withoutDeniedContents(use.workspace, output.bytes));
    if (output.isTruncated)
        text += "\n\n... (there is more: call again)";
    else if (job.isTruncated)
        text += "\n\n... (only the first " + formatSize(Background::maxOutput) + " of its output are kept)";
    return ToolReply{text};
}

Result<ToolReply> killJob(const ToolUse &use)
{
    const int number = SP_TRY(jobNumberIn(use));
    SP_TRY(use.session->background().kill(number, use.call));
    return ToolReply{fmt::format("[{}] has ended, along with every process that it started.", number)};
}

Result<ToolReply> listJobs(const ToolUse &use)
{
    std::vector<std::string> rows;
    for (const BackgroundJob &job : SP_TRY(use.session->background().list(use.call)))
        rows.push_back(stateOfJob(job) + ": " + job.command);
    return ToolReply{rows.empty() ? "There are no background commands." : joined(rows, "\n")};
}

} // namespace sandpiper::tools
