#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "app/cli/own_terminal.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/recorder/recorder_process.h"
#include "core/run/launch.h"
#include "core/run/run_agent.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <unistd.h>

namespace sandpiper::cli {
namespace {

struct RunAgentArguments
{
    run::RunRequest request{.folder = "."};
    std::string runtime;
    bool detaches = false;
};

struct TerminalArguments
{
    std::string address;
    std::optional<int> number;
    std::vector<std::string> variables;
    bool opensNew = false;
    bool runsAgain = false;
    bool detaches = false;
    bool withScrollback = false;
    bool ends = false;
    bool yes = false;
    bool json = false;
};

/// Nobody is looking yet, so the terminal gets a size that suits most programs.
constexpr keeper::Viewer detachedViewer{{120, 40}};

Result<int> follow(const SessionInfo &session, const keeper::Attachment &terminal, AtEndOfInput atEnd, const Call &call)
{
    if (SP_TRY(followTerminal(*terminal.channel, atEnd, call))) {
        printNote("Detached. It goes on, and “sandpiperctl attach " + session.address() + "” brings you back.");
        return succeeded;
    }
    if (const std::optional<int> exitCode = SP_TRY(terminal.channel->close(call)))
        return *exitCode;
    return fail(ErrorKind::Unreachable, "The terminal was ended, or " + session.address() + " was stopped.");
}

Result<int> runAgent(const CommandContext &context, const RunAgentArguments &arguments)
{
    if (context.commandToRun.empty()) {
        printNote("The command goes after two dashes: run -- codex");
        return wrongUsage;
    }
    run::RunRequest request = arguments.request;
    request.argv = context.commandToRun;
    if (!arguments.runtime.empty())
        request.runtime = SP_TRY(context.fleet.runtimes().load(arguments.runtime));
    const keeper::Viewer viewer = arguments.detaches ? detachedViewer : ownViewer();
    const auto [made, terminal] = SP_TRY(run::runAgent(context.fleet, request, viewer, progressNotes(), context.call));

    const Result<bool> startsRecorder = RecorderProcess(context.fleet.environment()).startUnlessOff(context.call);
    if (!startsRecorder)
        printError(startsRecorder.error(), "The recorder was not started");
    else if (*startsRecorder)
        printNote("Started the recorder, which goes on in the background. “sandpiperctl recorder stop” ends it.");
    const auto printNotes = [&session = made] {
        std::ranges::for_each(session.notes, printNote);
        if (session.checkpointProblem)
            printError(*session.checkpointProblem, "The sandbox has no checkpoint to compare with or go back to");
    };
    printNotes();
    if (arguments.detaches)
        return printLine(made.info.address()).map([&session = made] {
            return session.checkpointProblem ? failed : succeeded;
        });

    printNote("Running in " + made.info.address()
              + (isatty(STDIN_FILENO) ? ". " + std::string(detachKey) + " detaches." : "."));
    Result<int> status = follow(made.info, terminal, AtEndOfInput::SendEndOfFile, context.call);
    // On a terminal, the program's screen has pushed the notes out of sight.
    if (!viewer.isFile) {
        printNotes();
        printNote("“sandpiperctl diff " + made.info.address() + "” shows what it has changed.");
    }
    return status;
}

Result<int> attach(const CommandContext &context, const TerminalArguments &arguments)
{
    const std::shared_ptr<SessionHandle> session = SP_TRY(context.session(arguments.address));
    const SessionTerminals terminals = session->terminals();
    if (arguments.detaches && !arguments.runsAgain && !arguments.opensNew) {
        printNote("--detach goes only with --again or --new.");
        return wrongUsage;
    }
    const auto viewer = [&arguments] { return arguments.detaches ? detachedViewer : ownViewer(); };
    keeper::Attachment terminal;
    if (arguments.runsAgain) {
        terminal = SP_TRY(run::launchAgentAgain(*session, arguments.variables, viewer(), context.call));
    } else if (arguments.opensNew) {
        terminal = SP_TRY(terminals.startShell({}, viewer(), context.call));
    } else {
        const KeptTerminal chosen = SP_TRY(terminals.choose(arguments.number));
        terminal = SP_TRY(terminals.join(chosen.number, viewer(), context.call));
        if (!chosen.isRunning) {
            SP_TRY(followTerminal(*terminal.channel, AtEndOfInput::KeepWatching, context.call));
            printNote(printable(chosen.title) + " has ended. “sandpiperctl attach --again " + session->info().address()
                      + "” runs it again.");
            return chosen.exitCode.value_or(couldNotRun);
        }
    }
    if (arguments.detaches)
        return printLine(std::to_string(terminal.number)).map([] { return succeeded; });
    return follow(session->info(), terminal, AtEndOfInput::KeepWatching, context.call);
}

Result<int> printScreen(const CommandContext &context, const TerminalArguments &arguments)
{
    const SessionTerminals terminals = SP_TRY(context.session(arguments.address))->terminals();
    const int number = SP_TRY(terminals.choose(arguments.number)).number;
    const keeper::Extent extent = arguments.withScrollback ? keeper::Extent::WithScrollback : keeper::Extent::Screen;
    SP_TRY(
        untrustedOutput(STDOUT_FILENO, context.call)(SP_TRY(terminals.text(number, extent, context.call.within(10s)))));
    return succeeded;
}

Result<void> endTerminal(const SessionHandle &session, const SessionTerminals &terminals,
                         const TerminalArguments &arguments, const Call &call)
{
    SP_TRY(session.host().checkWritable());
    const KeptTerminal chosen = SP_TRY(terminals.choose(arguments.number));
    const std::string loss = terminals.lossByEnding(chosen, call.within(10s));
    if (!loss.empty() && arguments.yes)
        printNote(loss);
    else if (!loss.empty())
        SP_TRY(askPermission("End terminal " + std::to_string(chosen.number) + " of " + session.info().address() + "?",
                             loss, call));
    return terminals.end(chosen.number, call);
}

Result<int> listOrEndTerminals(const CommandContext &context, const TerminalArguments &arguments)
{
    const std::shared_ptr<SessionHandle> session = SP_TRY(context.session(arguments.address));
    const SessionTerminals terminals = session->terminals();
    if (arguments.number)
        return endTerminal(*session, terminals, arguments, context.call).map([] { return succeeded; });

    Json array = Json::array();
    Table table({"TERMINAL", "TITLE", "STATE"});
    for (const KeptTerminal &one : SP_TRY(terminals.list())) {
        array.push_back({{"number", one.number},
                         {"title", one.title},
                         {"agent", one.runsAgent},
                         {"running", one.isRunning},
                         {"exit_code", orNull(one.exitCode)}});
        table.add({std::to_string(one.number), one.title,
                   one.isRunning  ? "running"
                   : one.exitCode ? "exit " + std::to_string(*one.exitCode)
                                  : "ended"});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return succeeded;
}

void addRunAgentCommand(Subcommands &commands)
{
    const auto added = commands.add(
        "run", "Run an agent in a new sandbox, on its own copy of the project: run -- ARGV…", runAgent, couldNotRun);
    CLI::App &parser = added.parser;
    run::RunRequest &request = added.arguments.request;
    const auto addList = [&parser](const char *name, std::vector<std::string> &list, const char *form,
                                   const std::string &description) {
        parser
            .add_option_function<std::string>(
                name, [&list](const std::string &item) { list.push_back(item); }, description + "; may be repeated")
            ->type_name(form)
            ->trigger_on_parse();
    };
    parser.footer("The command goes after two dashes, and no shell is involved: run -- codex\n" + std::string(detachKey)
                  + " detaches, and the agent goes on.");
    parser.add_option("HOST", request.host, "“local”, which is the default, or Docker or Podman on this computer");
    parser.add_option("--name", request.name, "The sandbox's name, which also names its branch; generated by default");
    parser.add_option("--project", request.folder, "The project's folder; the current one by default");
    parser.add_flag("--in-place", request.isInPlace, "Share the folder with the sandbox, instead of giving it a copy");
    addList("--include", request.included, "PATH", "Copy this file or folder too, although git ignores it");
    parser.add_option("--profile", request.profile, "The profile that confines the sandbox; agent by default");
    parser.add_option("--image", request.image, "For an engine: an image that is already pulled");
    parser.add_option("--runtime", added.arguments.runtime, "For an engine: a runtime to pull and build")
        ->excludes("--image");
    addList("--allow", request.allowed, "PLACE", "Allow connections to this place without asking, such as pypi.org");
    addList("--env", request.variables, "NAME[=VALUE]", "Pass a variable to the program, without storing it");
    addList("--key", request.keys, "NAME=URL",
            "Add the key NAME to requests for URL. Inside, $NAME is a placeholder and $NAME_URL the address to use");
    addList("--with", request.programs, "PROGRAM", "Give the sandbox another of your programs, such as node");
    addList("--mount", request.mounts, "SOURCE:TARGET[:rw]",
            "Mount a file or a folder, read-only unless it ends in :rw");
    parser.add_flag("-d,--detach", added.arguments.detaches, "Print HOST/SESSION instead of attaching");
    parser.get_option("--include")->excludes("--in-place");
}

} // namespace

void addTerminalCommands(Subcommands &commands)
{
    addRunAgentCommand(commands);

    const auto joining = commands.add("attach", "Join a sandbox's terminal; " + std::string(detachKey) + " detaches",
                                      attach, couldNotRun);
    const auto screen = commands.add("screen", "Print what a sandbox's terminal shows, as text", printScreen);
    for (const auto &command : {joining, screen}) {
        addAddress(command.parser, command.arguments.address);
        command.parser.add_option("--terminal", command.arguments.number,
                                  "Its number; by default the agent's, or else the newest");
    }
    joining.parser.add_flag("--new", joining.arguments.opensNew, "Open a new shell that goes on after you detach")
        ->excludes("--terminal");
    joining.parser
        .add_flag("--again", joining.arguments.runsAgain, "Run the sandbox's agent again, after it has ended")
        ->excludes("--terminal", "--new");
    joining.parser.add_option("--env", joining.arguments.variables, "With --again: pass a variable; may be repeated")
        ->type_name("NAME[=VALUE]")
        ->allow_extra_args(false)
        ->needs("--again");
    joining.parser.add_flag("-d,--detach", joining.arguments.detaches,
                            "With --new or --again: print the terminal's number instead of attaching");
    screen.parser.add_flag("--scrollback", screen.arguments.withScrollback,
                           "Print the lines that have scrolled away too");

    const auto list = commands.add("terminals", "List a sandbox's terminals, or end one", listOrEndTerminals);
    addAddress(list.parser, list.arguments.address);
    list.parser.add_option("--end", list.arguments.number,
                           "End the terminal with this number, after naming what runs in it");
    list.parser.add_flag("-y,--yes", list.arguments.yes, "Do not ask before a program is ended");
    list.parser.add_flag("--json", list.arguments.json, "Print one JSON array")->excludes("--end");
}

} // namespace sandpiper::cli
