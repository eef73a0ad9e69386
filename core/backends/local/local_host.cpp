#include "core/backends/local/local_host.h"

#include "core/backends/common/workspace_rules.h"
#include "core/backends/local/bubblewrap.h"
#include "core/backends/local/local_housekeeping.h"
#include "core/backends/local/local_profile.h"
#include "core/backends/local/local_session.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/gateway/gateway.h"

#include <fmt/format.h>

#include <array>
#include <sys/inotify.h>
#include <sys/stat.h>

namespace sandpiper::local {
namespace {

SessionTraits traitsOf(const SandboxRecord &record)
{
    using enum Ability;
    std::vector<std::string> memoryFolders;
    for (const auto &[place, size] : memoryFoldersOf(record.profile))
        memoryFolders.push_back(place);

    SessionTraits traits;
    traits.describeStopping(memoryFolders, std::string(localWorkDir));
    traits.describeRemoval(record.suppliedWorkspace.empty()
                               ? "Its workspace and every file in it are deleted, and so is its home folder."
                               : "Its home folder is deleted. Your folder " + printable(record.suppliedWorkspace)
                                     + " is left as it is.");
    if (record.profile.removedOnStop)
        traits.describeRemovalOnStop();
    traits.explainMissing({Limits}, "A built-in sandbox's limits cannot be changed after it is created.");
    traits.explainMissing({Network},
                          "It was created with no network. To have one, create a sandbox with an allowlist.");
    traits.explainMissing({Logs}, "A built-in sandbox has no main program to log. Activity lists what was run in it.");
    traits.explainMissing({Pause, Archive}, "A built-in sandbox can be stopped instead, which keeps its files.");
    return traits;
}

SessionInfo describeSandbox(const SandboxFolder &folder, const SandboxRecord &record, const HostContext &context)
{
    using enum Ability;
    const Result<InitConnection> init = folder.connect();
    const SessionState idle = record.startedAt ? SessionState::Stopped : SessionState::Created;
    const SessionState notRunning = failedWith(init, ErrorKind::Conflict) ? idle : SessionState::Unknown;
    Abilities abilities = {Start,       Stop,  Kill,      Remove,     Purge, Commands, Terminal,  LiveFiles,
                           StoredFiles, Usage, Processes, Background, Ports, Signals,  CutNetwork};
    NetworkRules network;
    if (record.profile.network.kind != NetworkAccess::None) {
        abilities.add({Network});
        network = gateway::rulesInForce(gatewayOf(folder, record, context));
    }
    return {
        .host = std::string(localHostName),
        .id = record.id,
        .name = folder.name(),
        .state = init ? SessionState::Running : notRunning,
        .tool = "Sandpiper",
        .runtime = "bubblewrap",
        .workDir = std::string(localWorkDir),
        .createdAt = record.createdAt,
        .stateSince = init ? record.startedAt : record.stoppedAt,
        .memoryLimit = record.held.limits.memory,
        .exposures = exposuresOnLocal(record, network),
        .abilities = abilities,
        .traits = traitsOf(record),
        .suppliedFolder = record.isServiceWorkspace ? "" : record.suppliedWorkspace,
        .hasSuppliedFiles = !record.suppliedWorkspace.empty() && !record.isServiceWorkspace,
        .workDirOnHost = folder.workspace(record),
        .homeOnHost = record.profile.memoryFolders.contains(std::string(localHome)) ? "" : folder.home(),
        // A sandbox that an earlier Sandpiper started gets this folder at its next start.
        .observerFolder = fileExists(folder.file("observer")) ? folder.file("observer") : "",
    };
}

/// A sandbox whose record cannot be read is still shown, and left alone.
SessionInfo describeUnreadable(const SandboxFolder &folder, const Error &problem)
{
    SessionTraits traits;
    traits.explainMissing(Abilities::all(), problem.text());
    return {.host = std::string(localHostName),
            .id = folder.name(),
            .name = folder.name(),
            .tool = "Sandpiper",
            .traits = std::move(traits)};
}

Result<void> adoptProvision(const Provision &provision, const SandboxFolder &folder, SandboxRecord &record)
{
    std::vector<std::string> searchPath = provision.searchPath;
    searchPath.emplace_back(localPath);
    record.profile.environment.try_emplace("PATH", joined(searchPath, ":"));
    record.project = provision.project;
    record.provided = provision.mountsFrom(SP_TRY(realPath(folder.location())));
    return provision.moveTo(folder.location());
}

class LocalHost final : public Host
{
public:
    explicit LocalHost(HostContext context)
        : m_context(std::move(context))
        , m_root(path::join(m_context.folders.data, "sandboxes"))
        , m_housekeeping(*this, m_root)
    {}

    /// Only starting a sandbox shows that one can be started. Its name is hidden, so it is never listed.
    Result<std::string> probe(const Call &call) override
    {
        const SandboxFolder folder(path::join(m_root, std::string(trialPrefix) + randomHex(8)));
        const SessionInfo trial = SP_TRY(build(folder, {}, std::nullopt, call));
        SP_TRY(open(trial)->lifecycle()->change(Ability::Remove, {}));
        return "Built-in sandboxes work on this computer";
    }

    Result<std::vector<SessionInfo>> list(const Call &) override
    {
        const std::vector<SandboxFolder> all = SP_TRY(folders());
        std::vector<SessionInfo> sessions;
        for (const SandboxFolder &folder : all) {
            const Result<SandboxRecord> record = folder.load();
            if (record)
                sessions.push_back(describeSandbox(folder, *record, m_context));
            else if (!failedWith(record, ErrorKind::NotFound))
                sessions.push_back(describeUnreadable(folder, record.error()));
        }
        return sessions;
    }

    Result<void> watch(HostObserver &observer, const Call &call) override
    {
        SP_TRY(makePrivateFolder(m_root));
        const Descriptor changes(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
        inotify_add_watch(changes.get(), m_root.c_str(), IN_ATTRIB | IN_DELETE);
        // Notifications show what Sandpiper does at once; the timeout catches a sandbox that was killed.
        const auto pause = [&] {
            std::array<char, 4096> notifications;
            ignoreFailure(readSome(changes.get(), notifications, call.within(2s)));
        };
        return watchByListing(observer, pause, call);
    }

    Result<std::vector<ActivityEvent>> history(Timestamp since, const Call &) override
    {
        const std::vector<SandboxFolder> all = SP_TRY(folders());
        std::vector<ActivityEvent> events;
        for (const SandboxFolder &folder : all) {
            const SandboxRecord record = folder.load().value_or(SandboxRecord());
            const SessionInfo session{.host = std::string(localHostName), .id = record.id, .name = folder.name()};
            const auto add = [&](const char *summary, std::optional<Timestamp> at) {
                if (!at || *at < since)
                    return;
                ActivityEvent &event =
                    events.emplace_back(activityOf(session, ActivityKind::Lifecycle, Actor::Host, summary));
                event.at = *at;
                event.key = fmt::format("{}:{}:{}", summary, record.id, epochMilliseconds(*at));
                event.endsCommands = true;
            };
            add("Created", record.createdAt);
            add("Started", record.startedAt);
            add("Stopped", record.stoppedAt);
        }
        return events;
    }

    std::optional<CreateOptions> createOptions() const override
    {
        return CreateOptions{.memoryLimit = true,
                             .network = true,
                             .profile = true,
                             .description = "It sees this computer's programs, read-only, and one workspace folder."};
    }

    std::vector<Diagnosis> diagnose(const SandboxSpec &spec, const Call &call) override
    {
        std::vector<Diagnosis> all = Host::diagnose(spec, call);
        if (!all.empty() && all.front().problem.kind == ErrorKind::Unsupported)
            all.front().kind =
                m_context.environment.findProgram("bwrap") ? Diagnosis::NoSandboxPossible : Diagnosis::NotInstalled;
        return all;
    }

    Result<std::vector<std::string>> checkSpec(const SandboxSpec &spec, const Call &) override
    {
        if (!spec.image.empty())
            return fail(ErrorKind::Unsupported, "A built-in sandbox has no image.", {},
                        "To use an image, choose a Docker or Podman host.");
        if (!spec.engine.network.empty() || (!spec.engine.workDir.empty() && spec.engine.workDir != localWorkDir))
            return fail(ErrorKind::Unsupported,
                        "A built-in sandbox always works in /workspace, and cannot join a named network.", {},
                        "For that, choose a Docker or Podman host.");
        return weaknessesOnLocal(spec.chosenProfile(), m_context.environment);
    }

    Result<SessionInfo> create(const SandboxSpec &spec, const Call &call) override
    {
        const Profile profile = SP_TRY(withCheckedMounts(spec.chosenProfile(), m_context));
        const std::string name = spec.chosenName();
        SP_TRY(checkName(name));

        std::string workspace;
        if (!spec.workspace.empty())
            workspace = SP_TRY(checkWorkspace(spec.workspace, m_context));
        if (profile.mountsProject)
            workspace = SP_TRY(checkWorkspace(SP_TRY(repositoryAround(workspace)), m_context));
        if (printable(workspace) != workspace)
            return fail(ErrorKind::Invalid, "A workspace's path must be UTF-8 without control characters.");
        return build(
            SandboxFolder(path::join(m_root, name)),
            {.suppliedWorkspace = workspace, .profile = profile, .isServiceWorkspace = spec.isServiceWorkspace},
            spec.provision, call);
    }

    bool isPolled() const override { return false; }
    bool isThisComputer() const override { return true; }
    Housekeeping *housekeeping() override { return &m_housekeeping; }

    std::unique_ptr<Session> open(const SessionInfo &info) override
    {
        return std::make_unique<LocalSession>(SandboxFolder(path::join(m_root, info.name)), info.id, m_context);
    }

private:
    Result<std::vector<SandboxFolder>> folders() const
    {
        std::vector<SandboxFolder> all;
        Result<Descriptor> opened = openFolder(m_root);
        if (failedWith(opened, ErrorKind::NotFound))
            return all;
        const Descriptor root = SP_TRY(std::move(opened));
        const std::vector<std::string> names = SP_TRY(namesIn(root, SIZE_MAX));
        for (const std::string &name : names) {
            if (checkName(name))
                all.emplace_back(path::join(m_root, name));
        }
        return all;
    }

    /// Makes the sandbox and starts it, or leaves nothing behind.
    Result<SessionInfo> build(const SandboxFolder &folder, SandboxRecord record,
                              const std::optional<Provision> &provision, const Call &call)
    {
        SP_TRY(makePrivateFolder(m_root));
        if (mkdir(folder.location().c_str(), 0700) != 0) {
            if (errno == EEXIST)
                return fail(ErrorKind::Exists, "There is already a sandbox named “" + folder.name() + "”.", {},
                            "Choose another name.");
            return failSystem("Could not make " + printable(folder.location()), errno);
        }

        record.id = provision ? provision->id : randomHex(16);
        record.createdAt = now();
        LocalSession session(folder, record.id, m_context);
        const auto setUp = [&]() -> Result<SessionInfo> {
            if (provision)
                SP_TRY(adoptProvision(*provision, folder, record));
            if (record.suppliedWorkspace.empty())
                SP_TRY(makePrivateFolder(folder.file("workspace")));
            SP_TRY(folder.save(record));
            SP_TRY(session.lifecycle()->change(Ability::Start, call));
            const SandboxRecord started = SP_TRY(folder.load());
            return describeSandbox(folder, started, m_context);
        };
        Result<SessionInfo> made = setUp();
        if (!made && !session.lifecycle()->change(Ability::Remove, {}))
            ignoreFailure(removeTree(folder.location()));
        return made;
    }

    HostContext m_context;
    std::string m_root;
    LocalHousekeeping m_housekeeping;
};

} // namespace

std::unique_ptr<Host> makeLocalHost(const HostContext &context)
{
    return std::make_unique<LocalHost>(context);
}

} // namespace sandpiper::local
