// sandpiper-terminal SESSION_ID: keeps one terminal of a sandbox open. See core/keeper.

#include "core/base/system/disk.h"
#include "core/gate/fleet.h"
#include "core/keeper/keeper.h"
#include "core/store/terminal_settings.h"

#include <cstdio>
#include <fcntl.h>
#include <unistd.h>

using namespace sandpiper;
using namespace sandpiper::keeper;

namespace {

Result<Assignment> readAssignment()
{
    const Descriptor file(assignmentDescriptor);
    return Assignment::fromBytes(SP_TRY(readFile(file.procPath(), 16 * mebibyte)));
}

/// An engine reports a program that went down with its container as killed, which is no failure of the program's.
bool hasStopped(HostHandle &host, const std::string &sessionId)
{
    sleepFor(500ms, {});
    const auto session = host.find(sessionId, Call().within(5s));
    return !session || (*session)->info().state != SessionState::Running;
}

/// Returns only if the terminal could not be started.
Result<void> keep(Descriptor &starter)
{
    const Assignment assignment = SP_TRY(readAssignment());
    const Fleet fleet(assignment.environment);
    const std::shared_ptr<HostHandle> host = fleet.unsavedHost(assignment.host);
    const Call call = Call().within(30s);
    const std::shared_ptr<SessionHandle> session = SP_TRY(host->find(assignment.sessionId, call));

    const WorkStore store(fleet.folders().data, assignment.sessionId);
    KeptTerminal terminal{.title = assignment.title, .runsAgent = !assignment.program.argv.empty()};
    Descriptor listener = SP_TRY(store.addTerminal(terminal, call));
    std::optional<Keeper> keeper;
    TerminalProgram program = assignment.program;
    if (terminal.runsAgent)
        program.lastOutput = [&keeper] { return keeper ? keeper->text(true) : ""; };
    const auto channel = session->openTerminal(assignment.viewer.size, call, assignment.shell, program);
    if (!channel) {
        store.removeTerminal(terminal.number);
        return Failure(channel.error());
    }

    keeper.emplace(store, terminal, **channel, assignment.viewer,
                   loadTerminalSettings(fleet.folders().settings).value_or(TerminalSettings()).scrollbackLines);
    Result<std::optional<int>> ending = keeper->serve(std::move(listener), std::move(starter));
    if (terminal.runsAgent && ending && *ending > 128 && hasStopped(*host, assignment.sessionId))
        ending = std::nullopt;
    keeper->finish(ending);
    // The clients' threads are not waited for.
    _exit(0);
}

} // namespace

int main()
{
    if (fcntl(assignmentDescriptor, F_GETFD) < 0) {
        std::fputs("sandpiper-terminal is started by Sandpiper, for each terminal that it keeps.\n", stderr);
        return 2;
    }
    // The keeper outlives whoever opened the terminal.
    if (const pid_t child = fork(); child != 0)
        _exit(child < 0 ? 1 : 0);

    Descriptor starter(starterDescriptor);
    makeNonBlocking(starter.get());
    if (const Result<void> kept = keep(starter); !kept)
        ignoreFailure(sendFailure(starter, kept.error()));
    return 1;
}
