#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/gate/session_background.h"

#include <CLI/CLI.hpp>

#include <unistd.h>

namespace sandpiper::cli {
namespace {

struct JobArguments
{
    std::string address;
    int number = 0;
    bool follow = false;
    bool json = false;
};

Result<int> listJobs(const CommandContext &context, const JobArguments &arguments)
{
    Json array = Json::array();
    Table table({"JOB", "STATE", "COMMAND"});
    for (const BackgroundJob &job :
         SP_TRY(SP_TRY(context.session(arguments.address))->background().list(context.call))) {
        array.push_back({{"job", job.number},
                         {"running", job.isRunning},
                         {"exit_code", orNull(job.exitCode)},
                         {"truncated", job.isTruncated},
                         {"command", job.command}});
        table.add({std::to_string(job.number), job.state(), job.command});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return succeeded;
}

Result<int> readJob(const CommandContext &context, const JobArguments &arguments)
{
    SessionBackground background = SP_TRY(context.session(arguments.address))->background();
    std::uint64_t offset = 0;
    const ByteSink print = [&offset, output = untrustedOutput(STDOUT_FILENO, context.call)](std::string_view bytes) {
        offset += bytes.size();
        return output(bytes);
    };
    BackgroundJob job = SP_TRY(background.read(arguments.number, offset, print, context.call));
    while (job.isRunning && arguments.follow) {
        sleepFor(1s, context.call.stop);
        job = SP_TRY(background.read(arguments.number, offset, print, context.call));
    }
    printNote("Job " + std::to_string(job.number) + ": " + job.state() + ".");
    if (job.isTruncated)
        return fail(ErrorKind::TooLarge,
                    "The output is truncated: only its first " + formatSize(Background::maxOutput) + " are kept.");
    return succeeded;
}

Result<int> killJob(const CommandContext &context, const JobArguments &arguments)
{
    SP_TRY(SP_TRY(context.session(arguments.address))->background().kill(arguments.number, context.call));
    return succeeded;
}

} // namespace

void addJobCommands(Subcommands &commands)
{
    Subcommands job = commands.group("job", "List, read and kill the jobs that “exec --background” started");
    const auto list = job.add("ls", "List a session's background commands", listJobs);
    const auto read = job.add("read", "Print a job's output", readJob);
    const auto kill = job.add("kill", "Kill a job and the processes that it started", killJob);
    for (const auto &command : {list, read, kill})
        addAddress(command.parser, command.arguments.address);
    for (const auto &command : {read, kill})
        command.parser.add_option("JOB", command.arguments.number, "The job's number")->required();
    list.parser.add_flag("--json", list.arguments.json, "Print one JSON array");
    read.parser.add_flag("-f,--follow", read.arguments.follow, "Keep printing until the job ends");
}

} // namespace sandpiper::cli
