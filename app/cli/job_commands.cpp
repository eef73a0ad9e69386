#include "app/cli/console.h"
#include "app/cli/output.h"
#include "core/fleet/session_background.h"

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

Result<int> listJobs(const Console &console, const JobArguments &arguments)
{
    Json array = Json::array();
    Table table({"JOB", "STATE", "COMMAND"});
    for (const BackgroundJob &job :
         SP_TRY(SP_TRY(console.session(arguments.address))->background().list(console.call))) {
        array.push_back({{"job", job.number},
                         {"running", job.isRunning},
                         {"exit_code", orNull(job.exitCode)},
                         {"truncated", job.isCut},
                         {"command", job.command}});
        table.add({std::to_string(job.number), job.state(), job.command});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return succeeded;
}

Result<int> readJob(const Console &console, const JobArguments &arguments)
{
    SessionBackground background = SP_TRY(console.session(arguments.address))->background();
    std::uint64_t offset = 0;
    const ByteSink print = [&offset, output = untrustedOutput(STDOUT_FILENO, console.call)](std::string_view bytes) {
        offset += bytes.size();
        return output(bytes);
    };
    BackgroundJob job = SP_TRY(background.read(arguments.number, offset, print, console.call));
    while (job.isRunning && arguments.follow) {
        sleepFor(1s, console.call.stop);
        job = SP_TRY(background.read(arguments.number, offset, print, console.call));
    }
    printNote("Job " + std::to_string(job.number) + ": " + job.state() + ".");
    if (job.isCut)
        return fail(ErrorKind::TooLarge,
                    "The output is truncated: only its first " + formatSize(Background::mostOutput) + " are kept.");
    return succeeded;
}

Result<int> killJob(const Console &console, const JobArguments &arguments)
{
    SP_TRY(SP_TRY(console.session(arguments.address))->background().kill(arguments.number, console.call));
    return succeeded;
}

} // namespace

void addJobCommands(Subcommands &commands)
{
    Subcommands job = commands.group("job", "List, read and kill what “exec --background” started");
    const auto list = job.add("ls", "List them", listJobs);
    const auto read = job.add("read", "Print one's output", readJob);
    const auto kill = job.add("kill", "End one, with what it started", killJob);
    for (const auto &command : {list, read, kill})
        addAddress(command.parser, command.arguments.address);
    for (const auto &command : {read, kill})
        command.parser.add_option("JOB", command.arguments.number, "Its number")->required();
    list.parser.add_flag("--json", list.arguments.json, "Print one JSON array");
    read.parser.add_flag("-f,--follow", read.arguments.follow, "Go on until it ends");
}

} // namespace sandpiper::cli
