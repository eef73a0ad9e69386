#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "app/cli/own_terminal.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gate/session_background.h"

#include <CLI/CLI.hpp>

#include <unistd.h>

namespace sandpiper::cli {
namespace {

struct RunArguments
{
    std::string address;
    std::string timeout;
    ShellChoice shell;
    bool wake = false;
    bool inBackground = false;
};

Result<std::shared_ptr<SessionHandle>> sessionToRunIn(const CommandContext &context, const RunArguments &arguments,
                                                      Ability wanted = Ability::Commands)
{
    std::shared_ptr<SessionHandle> session = SP_TRY(context.sessionFor(wanted, arguments.address));
    noteManager(session->info());
    if (!session->info().isAbleTo(Ability::Start))
        return session;
    if (Result<void> running = session->allows(Ability::Commands); !arguments.wake && !running) {
        if (failedWith(running, ErrorKind::Conflict))
            running.error().remedy += " Or add --wake.";
        return Failure(running.error());
    }
    Result<void> woken = changeWithConsent(context, *session, Ability::Start, false);
    if (failedWith(woken, ErrorReason::NeedsConsent))
        woken.error().remedy = "Use “start --yes” first.";
    SP_TRY(woken);
    return context.sessionFor(wanted, arguments.address);
}

Result<int> runCommand(const CommandContext &context, const RunArguments &arguments)
{
    if (context.commandToRun.empty()) {
        printNote("The command goes after two dashes: exec HOST/SESSION -- ls -l");
        return wrongUsage;
    }
    const std::shared_ptr<SessionHandle> session = SP_TRY(sessionToRunIn(context, arguments));
    if (arguments.inBackground) {
        SP_TRY(printLine(std::to_string(SP_TRY(session->background().start(context.commandToRun, context.call)))));
        return succeeded;
    }
    Command command{.argv = context.commandToRun,
                    .output = untrustedOutput(STDOUT_FILENO, context.call),
                    .errorOutput = untrustedOutput(STDERR_FILENO, context.call),
                    .needsExactOutput = !isatty(STDOUT_FILENO)};
    if (!isatty(STDIN_FILENO))
        command.input = readInput;
    if (!arguments.timeout.empty())
        command.timeout = SP_TRY(parseDuration(arguments.timeout));

    const Deadline began = Deadline::clock::now();
    const CommandOutcome outcome = SP_TRY(session->run(command, context.call));
    const auto elapsed = std::chrono::duration_cast<Milliseconds>(Deadline::clock::now() - began);
    if (outcome.endedForOutput)
        return fail(ErrorKind::TooLarge,
                    "The host ended the command for writing too much, and sent only the start of its output.");
    if (outcome.truncated && outcome.exitCode)
        return fail(ErrorKind::TooLarge, "The output is truncated: the host sent only its start.", {},
                    "Send it to a pipe or a file, or have the command write to a file and download that.");
    if (outcome.truncated)
        printNote("The output is truncated: the host sent only its start.");
    if (outcome.exitCode)
        return *outcome.exitCode;
    // The host may allow less than was asked for.
    printNote("The command timed out after " + formatElapsed(std::min(command.timeout.value_or(elapsed), elapsed))
              + (outcome.mayStillRun ? ". Sandpiper could not confirm that it ended: it may still be running."
                                     : " and was ended."));
    return timedOutExitCode;
}

Result<int> runShell(const CommandContext &context, const RunArguments &arguments)
{
    const std::shared_ptr<SessionHandle> session = SP_TRY(sessionToRunIn(context, arguments, Ability::Terminal));
    const std::unique_ptr<TerminalChannel> terminal =
        SP_TRY(session->openTerminal(sizeOfOwnTerminal(), context.call, arguments.shell));
    Result<void> relayed = relayTerminal(*terminal, context.call);
    Result<std::optional<int>> closed = terminal->close(Call().within(5s));
    SP_TRY(std::move(relayed));
    if (const std::optional<int> exitCode = SP_TRY(std::move(closed)))
        return *exitCode;
    return fail(ErrorKind::Unreachable, "The connection to the shell was lost.");
}

} // namespace

void addExecCommands(Subcommands &commands)
{
    const auto exec = commands.add("exec", "Run a command: exec HOST/SESSION -- ARGV…", runCommand, couldNotRun);
    const auto shell = commands.add("shell", "Open a shell on this terminal", runShell, couldNotRun);
    for (const auto &run : {exec, shell}) {
        addAddress(run.parser, run.arguments.address);
        run.parser.add_flag("--wake", run.arguments.wake, "Start the session first if it is not running");
    }

    shell.parser.add_option("--shell", shell.arguments.shell.program, "The shell to run instead of the default");
    shell.parser.add_option("--user", shell.arguments.shell.user,
                            "In a container: the user to run as, by name or number");

    exec.parser.footer("The command goes after two dashes, and no shell is involved: exec local/box -- ls -l");
    addChecked(exec.parser, "--timeout", exec.arguments.timeout, "A timeout, such as 30 or 5m",
               [](const std::string &text) -> Result<void> {
                   if (SP_TRY(parseDuration(text)) == 0ms)
                       return fail(ErrorKind::Invalid, "It must be more than zero.");
                   return {};
               });
    exec.parser
        .add_flag("--background", exec.arguments.inBackground,
                  "Run the command in the background, and print its job number")
        ->excludes("--timeout");
}

} // namespace sandpiper::cli
