#include "app/cli/output.h"
#include "app/cli/session_choice.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/policy/profile_fields.h"
#include "core/review/untaken_work.h"

#include <CLI/CLI.hpp>

namespace sandpiper::cli {
namespace {

struct CreateArguments
{
    std::string host;
    SandboxSpec spec;
    std::string memory;
    std::string profile;
    std::vector<std::string> allowed;
    bool opensNetwork = false;
    bool asks = false;
    bool yes = false;
};

struct ChangeArguments
{
    Ability action = Ability::Start;
    SessionChoice choice;
    bool purge = false;
    bool yes = false;
};

using DisplacementRule = std::function<Eviction(const Capacity &, const std::vector<SessionInfo> &)>;

Result<Eviction> foresee(HostHandle &host, const DisplacementRule &rule, const Call &call)
{
    const std::optional<Capacity> capacity = SP_TRY(host.capacity(call));
    return capacity ? rule(*capacity, SP_TRY(host.list(call))) : Eviction();
}

/// Asks if something would be lost or another session closed. A session that would only hibernate is just named.
Result<void> getConsent(const std::string &question, const std::string &loss, const Eviction &eviction, bool yes,
                        const Call &call)
{
    const std::string evicted(trimmed(eviction.closes + " " + eviction.hibernates));
    if (!yes && !(loss + eviction.closes).empty())
        return askPermission(question, std::string(trimmed(loss + " " + evicted)), call);
    if (!evicted.empty())
        printNote(evicted);
    return {};
}

Result<int> createSession(const CommandContext &context, const CreateArguments &arguments)
{
    const std::shared_ptr<HostHandle> host = SP_TRY(context.fleet.host(arguments.host));
    SandboxSpec spec = SP_TRY(context.withProfile(arguments.spec, *host, arguments.profile));
    if (!arguments.memory.empty())
        spec.memoryLimit = SP_TRY(parseSize(arguments.memory));
    if (arguments.opensNetwork)
        spec.network = {NetworkAccess::Open};
    if (arguments.asks)
        spec.network = SP_TRY(allowlistOf(arguments.allowed, NetworkAccess::Ask));
    else if (!arguments.allowed.empty())
        spec.network = SP_TRY(allowlistOf(arguments.allowed));
    spec = SP_TRY(context.withImage(spec, host));
    SP_TRY(getConsentToCreate(context, *host, spec, arguments.yes));
    return reportCreation(SP_TRY(host->create(spec, context.call)));
}

/// Returns the warnings that the window also shows before a session is removed. Each sentence starts with a space.
std::string warningsOfRemoval(const CommandContext &context, SessionHandle &session)
{
    const SessionInfo &info = session.info();
    if (const Result<std::shared_ptr<HostHandle>> host = context.fleet.host(info.host))
        (*host)->catchUpUnlessWatched(context.call);
    const UnsavedWork unsaved = unsavedWorkOf(session.shared_from_this(), context.call);
    std::string words;
    if (unsaved.isUnexported)
        words += " Its latest work has not been exported.";
    if (unsaved.isUntaken)
        words += " It has work that you have not taken. “sandpiperctl take " + info.host + "/" + printable(info.id)
                 + "” makes a branch of it, also later from Sandpiper's last copy.";
    return words;
}

bool isAlreadySo(Ability action, SessionState state)
{
    const bool stops = action == Ability::Stop || action == Ability::Kill;
    return (action == Ability::Start && state == SessionState::Running)
           || (action == Ability::Remove && state == SessionState::Closed)
           || (action == Ability::Pause && state == SessionState::Paused)
           || ((stops || action == Ability::Archive) && state == SessionState::Archived)
           || (stops
               && (state == SessionState::Stopped || state == SessionState::Created
                   || state == SessionState::Hibernated));
}

/// Whoever types "kill" means it; what needs asking is the loss of files.
std::string lossBy(Ability action, const SessionInfo &info)
{
    return destructionBy(action == Ability::Kill && !info.container.info ? Ability::Stop : action, info);
}

std::string unsavedBy(const CommandContext &context, Ability action, SessionHandle &session)
{
    const bool removes = action == Ability::Remove || action == Ability::Purge
                         || (session.info().traits->removedOnStop && !lossBy(action, session.info()).empty());
    return removes ? warningsOfRemoval(context, session) : "";
}

/// Says once what happens to each group of sessions that fare alike. Returns whether anything would be lost.
Result<bool> previewInBulk(const CommandContext &context, Ability action,
                           const std::vector<std::shared_ptr<SessionHandle>> &sessions)
{
    std::map<std::string, std::vector<std::string>> byFate;
    std::map<std::string, std::vector<SessionInfo>> supposed;
    bool losesSomething = false;
    for (const std::shared_ptr<SessionHandle> &session : sessions) {
        const SessionInfo &info = session->info();
        const std::shared_ptr<HostHandle> host = SP_TRY(context.fleet.host(info.host));
        Eviction eviction;
        if (const std::optional<Capacity> capacity = SP_TRY(host->capacity(context.call))) {
            if (!supposed.contains(info.host))
                supposed[info.host] = SP_TRY(host->list(context.call));
            eviction = evictionBy(action, info, *capacity, supposed[info.host]);
            if (action == Ability::Start || info.state == SessionState::Closed)
                eviction.suppose(action == Ability::Start ? info.id : "", supposed[info.host]);
        }
        const std::string unsaved = unsavedBy(context, action, *session);
        losesSomething |= !(lossBy(action, info) + unsaved + eviction.closes).empty();
        byFate[std::string(trimmed(consequenceOf(action, info) + unsaved + " " + eviction.text()))].push_back(
            info.address());
    }
    for (const auto &[fate, addresses] : byFate)
        printNote(joined(addresses, ", ") + ": " + fate);
    return losesSomething;
}

struct MountArguments
{
    std::string address;
};

Result<int> mountVolume(const CommandContext &context, const MountArguments &arguments)
{
    const std::shared_ptr<SessionHandle> session = SP_TRY(context.sessionFor(Ability::MountVolume, arguments.address));
    SP_TRY(session->mountVolume(context.call));
    printNote("A read-only helper pod has its volume for the next " + formatDuration(volumeReaderLifetime)
              + ". The commands for files now work on it.");
    printNote(session->info().traits->action(Ability::Stop).consequence);
    return succeeded;
}

Result<int> changeSessions(const CommandContext &context, const ChangeArguments &arguments)
{
    const Ability action = arguments.purge ? Ability::Purge : arguments.action;
    auto [sessions, isComplete] = SP_TRY(arguments.choice.open(context, action));
    if (arguments.choice.filter.empty() && sessions.size() == 1)
        return changeWithConsent(context, *sessions.front(), action, arguments.yes).map([] { return succeeded; });

    int status = isComplete ? succeeded : failed;
    std::erase_if(sessions, [&](const std::shared_ptr<SessionHandle> &session) {
        const Result<void> allowed = session->allows(action);
        if (!allowed && (failedWith(allowed, ErrorKind::ReadOnly) || !isAlreadySo(action, session->info().state))) {
            printError(allowed.error(), session->info().address());
            status = failed;
        }
        return !allowed;
    });
    if (sessions.empty())
        return status;

    // Nobody has seen yet which sessions a filter matches, so that is always asked.
    const bool losesSomething = SP_TRY(previewInBulk(context, action, sessions));
    if (!arguments.yes && (losesSomething || !arguments.choice.filter.empty()))
        SP_TRY(askPermission(actionName(action, sessions.front()->info()) + " " + counted(sessions.size(), "session")
                                 + "?",
                             "They are named above.", context.call));
    for (const std::shared_ptr<SessionHandle> &session : sessions) {
        SP_TRY(context.call.check());
        if (const Result<void> changed = session->change(action, context.call)) {
            SP_TRY(printLine(session->info().address()));
        } else {
            printError(changed.error(), session->info().address());
            status = failed;
        }
    }
    return status;
}

} // namespace

Result<void> getConsentToCreate(const CommandContext &context, HostHandle &host, const SandboxSpec &spec, bool yes)
{
    for (const std::string &weakness : SP_TRY(host.checkSpec(spec, context.call)))
        printNote("Weaker than its profile: " + weakness);
    const auto byOpening = [&spec](const Capacity &capacity, const std::vector<SessionInfo> &sessions) {
        return evictionByOpening(capacity, sessions, spec.tenant, spec.name);
    };
    const Eviction eviction = SP_TRY(foresee(host, byOpening, context.call));
    return getConsent("Open a session on " + host.name() + "?", {}, eviction, yes, context.call);
}

Result<int> reportCreation(const NewSession &made)
{
    SP_TRY(printLine(made.info.address()));
    for (const std::string &note : made.notes)
        printNote(note);
    printOmissions("Not in its first checkpoint", made.notInCheckpoint);
    if (!made.checkpointProblem)
        return succeeded;
    printError(*made.checkpointProblem, "The sandbox is running, but has no checkpoint to compare with or go back to");
    return failed;
}

Result<void> changeWithConsent(const CommandContext &context, SessionHandle &session, Ability action, bool yes)
{
    const SessionInfo &info = session.info();
    Result<void> allowed = session.allows(action);
    if (failedWith(allowed, ErrorKind::Conflict) && isAlreadySo(action, info.state))
        return {};
    SP_TRY(std::move(allowed));

    const auto byAction = [&](const Capacity &capacity, const std::vector<SessionInfo> &sessions) {
        return evictionBy(action, info, capacity, sessions);
    };
    const Eviction eviction = SP_TRY(foresee(*SP_TRY(context.fleet.host(info.host)), byAction, context.call));
    const std::string loss = lossBy(action, info);
    const std::string unsaved = unsavedBy(context, action, session);
    if (yes && !unsaved.empty())
        printNote(trimmed(unsaved));
    SP_TRY(
        getConsent(actionName(action, info) + " " + info.address() + "?", loss + unsaved, eviction, yes, context.call));
    return session.change(action, context.call);
}

void addLifecycleCommands(Subcommands &commands)
{
    const auto create = commands.add("new", "Create a sandbox, start it and print HOST/SESSION", createSession);
    SandboxSpec &spec = create.arguments.spec;
    create.parser.add_option("HOST", create.arguments.host, "The host to create it on; “local” needs no engine")
        ->required();
    create.parser.add_option("--name", spec.name, "The sandbox's name; generated by default");
    create.parser.add_option("--image", spec.image,
                             "For an engine: an image that is already pulled. For Daytona: a snapshot");
    create.parser.add_option("--profile", create.arguments.profile,
                             "The profile that confines the sandbox; standard by default");
    create.parser
        .add_option("--runtime", spec.runtime,
                    "For an engine: a runtime to pull and build. For sandboxd: one of the service's runtimes")
        ->excludes("--image");
    create.parser.add_option("--tenant", spec.tenant, "For sandboxd: the tenant that owns the session");
    create.parser.add_flag("-y,--yes", create.arguments.yes,
                           "Do not ask before another session is closed to make room");
    create.parser.add_option("--workspace", spec.workspace, "A folder to mount at /workspace");
    create.parser.add_flag("--network", create.arguments.opensNetwork, "Give the sandbox unrestricted network access");
    create.parser
        .add_option("--allow", create.arguments.allowed,
                    "Allow connections only to this host, such as pypi.org; may be repeated")
        ->allow_extra_args(false)
        ->excludes("--network");
    create.parser
        .add_flag("--ask", create.arguments.asks, "Make a connection to a place that is not allowed wait for approval")
        ->excludes("--network");
    addChecked(create.parser, "--memory", create.arguments.memory, "The memory limit, such as 512m",
               [](const std::string &text) { return parseSize(text).map([](auto) {}); });

    const auto addChange = [&commands](const char *name, Ability action, const char *description) {
        const auto change = commands.add(name, description, changeSessions);
        change.arguments.action = action;
        change.arguments.choice.addTo(change.parser);
        change.parser.add_flag("-y,--yes", change.arguments.yes,
                               "Do not ask for confirmation, even if data will be lost");
        return change;
    };
    addChange("start", Ability::Start, "Start, resume, wake or reopen sessions");
    addChange("stop", Ability::Stop, "Stop sessions, giving their programs time to end");
    addChange("pause", Ability::Pause, "Freeze sessions' programs");
    addChange("kill", Ability::Kill, "Stop sessions at once");
    addChange("archive", Ability::Archive, "On Daytona: move a stopped sandbox to cheaper storage");
    const auto remove =
        addChange("rm", Ability::Remove, "Remove or close sessions, after showing what will be deleted");
    remove.parser.add_flag("--purge", remove.arguments.purge,
                           "Also delete a container's unnamed volumes, or a sandboxd workspace");

    const auto mount = commands.add(
        "mount-volume", "On Kubernetes: start a read-only helper pod, to read a stopped sandbox's files", mountVolume);
    mount.parser.add_option("SESSION", mount.arguments.address, "HOST/SESSION")->required();
}

} // namespace sandpiper::cli
