#include "app/cli/console.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <CLI/CLI.hpp>

namespace sandpiper::cli {
namespace {

struct CreateArguments
{
    std::string host;
    SandboxSpec spec;
    std::string memory;
};

struct ChangeArguments
{
    Ability action = Ability::Start;
    std::string address;
    bool purge = false;
    bool yes = false;
};

Result<int> createSession(const Console &console, const CreateArguments &arguments)
{
    const std::shared_ptr<HostHandle> host = SP_TRY(console.fleet.host(arguments.host));
    SandboxSpec spec = arguments.spec;
    if (!arguments.memory.empty())
        spec.memoryLimit = SP_TRY(parseSize(arguments.memory));
    const SessionInfo made = SP_TRY(host->create(spec, console.call));
    SP_TRY(printLine(made.address()));
    return succeeded;
}

bool isAlreadySo(Ability action, SessionState state)
{
    const bool stops = action == Ability::Stop || action == Ability::Kill;
    return (action == Ability::Start && state == SessionState::Running)
           || (action == Ability::Pause && state == SessionState::Paused)
           || (stops && (state == SessionState::Stopped || state == SessionState::Created));
}

Result<int> changeSession(const Console &console, const ChangeArguments &arguments)
{
    const std::shared_ptr<SessionHandle> session = SP_TRY(console.session(arguments.address));
    const SessionInfo &info = session->info();
    const Ability action = arguments.purge ? Ability::Purge : arguments.action;
    Result<void> allowed = session->allows(action);
    if (failedWith(allowed, ErrorKind::Conflict) && isAlreadySo(action, info.state))
        return succeeded;
    SP_TRY(std::move(allowed));

    // Whoever types "kill" means it; what needs asking is the loss of files.
    const std::string loss = destructionBy(action == Ability::Kill ? Ability::Stop : action, info);
    if (!loss.empty() && !arguments.yes)
        SP_TRY(askPermission(actionName(action, info) + " " + info.address() + "?", loss, console.call));
    SP_TRY(session->change(action, console.call));
    return succeeded;
}

} // namespace

void addLifecycleCommands(Subcommands &commands)
{
    const auto create = commands.add("new", "Create a sandbox, start it and print HOST/SESSION", createSession);
    SandboxSpec &spec = create.arguments.spec;
    create.parser.add_option("HOST", create.arguments.host, "Where; “local” needs no engine")->required();
    create.parser.add_option("--name", spec.name, "Made up if not given");
    create.parser.add_option("--image", spec.image, "For an engine: an image that it has");
    create.parser.add_option("--workspace", spec.workspace, "A folder to mount at /workspace");
    create.parser.add_flag("--network", spec.network, "For an engine: give it a network");
    addChecked(create.parser, "--memory", create.arguments.memory, "For an engine: its limit, such as 512m",
               [](const std::string &text) { return parseSize(text).map([](auto) {}); });

    const auto addChange = [&commands](const char *name, Ability action, const char *description) {
        const auto change = commands.add(name, description, changeSession);
        change.arguments.action = action;
        addAddress(change.parser, change.arguments.address);
        if (action != Ability::Start && action != Ability::Pause)
            change.parser.add_flag("-y,--yes", change.arguments.yes, "Do not ask before files are destroyed");
        return change;
    };
    addChange("start", Ability::Start, "Start or resume a session");
    addChange("stop", Ability::Stop, "Stop a session, giving its programs time to end");
    addChange("pause", Ability::Pause, "Freeze a session's programs");
    addChange("kill", Ability::Kill, "Stop a session at once");
    const auto remove = addChange("rm", Ability::Remove, "Remove a session, after saying what that destroys");
    remove.parser.add_flag("--purge", remove.arguments.purge, "Also delete a container's unnamed volumes");
}

} // namespace sandpiper::cli
