#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "app/cli/questions.h"
#include "app/cli/self_description.h"
#include "core/base/log.h"
#include "core/base/path.h"
#include "core/base/system/signals.h"
#include "core/team/console/follower.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <poll.h>
#include <unistd.h>

using namespace sandpiper;
using namespace sandpiper::cli;

namespace {

bool outputIsClosed()
{
    pollfd output{STDOUT_FILENO, 0, 0};
    return poll(&output, 1, 0) > 0 && (output.revents & POLLERR);
}

/// Removes what follows "--" in exec and run. The parser must not see it: it would drop empty words and split "[a,b]".
std::vector<std::string> takeCommandToRun(int &argc, char **argv)
{
    const std::span<char *> words(argv + 1, argv + argc);
    const auto subcommand = std::ranges::find_if(words, [](std::string_view word) { return !word.starts_with('-'); });
    const auto dashes = std::ranges::find(subcommand, words.end(), std::string_view("--"));
    if (dashes == words.end() || (std::string_view(*subcommand) != "exec" && std::string_view(*subcommand) != "run"))
        return {};
    argc = 1 + static_cast<int>(dashes - words.begin());
    return {dashes + 1, words.end()};
}

int carryOut(const Invocation &invocation, bool readOnly, const std::vector<std::string> &commandToRun)
{
    // The first signal lets the action clean up, which may end a command in a sandbox; a second does not wait.
    std::stop_source stop;
    std::atomic<int> interruptedBy = 0;
    blockSignal(SIGWINCH);
    const SignalListener interrupts({SIGINT, SIGTERM, SIGHUP}, [&](int signal) {
        if (interruptedBy.exchange(signal) != 0)
            _exit(128 + signal);
        stop.request_stop();
    });

    Fleet fleet(Environment::ofThisProcess(), readOnly, terminalAsker(), tellOnStandardError);
    log::open(path::join(fleet.folders().state, "sandpiper.log"));
    const Timestamp began = now();
    const Result<int> status =
        fleet.reload().and_then([&] { return invocation.action({fleet, {.stop = stop.get_token()}, commandToRun}); });
    team::reportUnlessFollowed(fleet, began, Call{.stop = stop.get_token()}.within(4s));
    if (fleet.journal().hasBacklog())
        printNote("This was not recorded, because the journal could not be written. The disk may be full.");
    if (status)
        return *status;
    if (interruptedBy != 0) {
        if (!status.error().remedy.empty())
            printError(status.error());
        return 128 + interruptedBy;
    }
    // The reader may have closed the pipe, as in `sandpiperctl cat … | head`.
    if (outputIsClosed())
        return 128 + SIGPIPE;
    printError(status.error());
    return invocation.failureStatus;
}

} // namespace

int main(int argc, char **argv)
{
    CLI::App parser("Sandpiper's command line: the sandboxes that AI agents work in, on every host.", "sandpiperctl");
    parser.set_version_flag("--version", SANDPIPER_VERSION);
    bool readOnly = false;
    parser.add_flag("--read-only", readOnly, "Treat every host as read-only");

    parser.add_flag_callback("--verbose", log::setVerbose, "Trace each request on standard error, without secrets");

    Invocation invocation;
    Subcommands commands(parser, invocation);
    addTerminalCommands(commands);
    addKeyCommands(commands);
    addHostCommands(commands);
    addListingCommand(commands);
    addFilterCommands(commands);
    addLifecycleCommands(commands);
    addIncidentCommands(commands);
    addExecCommands(commands);
    addPortCommands(commands);
    addEditorCommand(commands);
    addJobCommands(commands);
    addFileCommands(commands);
    addSearchCommand(commands);
    addReviewCommands(commands);
    addTakeCommands(commands);
    addForkCommand(commands);
    addRecordCommands(commands);
    addSummaryCommand(commands);
    addAlertCommands(commands);
    addWatchCommand(commands);
    addRecorderCommands(commands);
    addTeamCommands(commands);
    addPolicyCommands(commands);
    addProfileCommands(commands);
    addNetworkCommand(commands);
    addImageCommands(commands);
    addCleanCommand(commands);
    addAssuranceCommands(commands);
    addAgentCommands(commands);
    addApprovalCommands(commands);

    // These two are for the shells' completion scripts and for the build.
    if (const std::string_view first = argc > 1 ? argv[1] : ""; first == "--complete" || first == "--manual") {
        std::cout << (first == "--manual" ? manualPage(parser) : completions(parser, {argv + 2, argv + argc}));
        return succeeded;
    }

    const std::vector<std::string> commandToRun = takeCommandToRun(argc, argv);
    try {
        parser.parse(argc, argv);
    } catch (const CLI::ParseError &error) {
        return parser.exit(error) == 0 ? succeeded : wrongUsage;
    }
    if (!invocation.action) {
        std::cerr << parser.help();
        return wrongUsage;
    }
    return carryOut(invocation, readOnly, commandToRun);
}
