#include "core/backends/engine/engine_session.h"

#include "core/backends/common/observer_folder.h"
#include "core/backends/engine/api/frames.h"
#include "core/backends/engine/commands/engine_commands.h"
#include "core/backends/engine/containers/container.h"
#include "core/backends/engine/containers/container_examination.h"
#include "core/backends/engine/containers/container_gateway.h"
#include "core/backends/engine/containers/container_git.h"
#include "core/backends/engine/containers/container_limits.h"
#include "core/backends/engine/containers/container_network.h"
#include "core/backends/engine/containers/container_observer.h"
#include "core/backends/engine/containers/container_processes.h"
#include "core/backends/engine/containers/container_usage.h"
#include "core/backends/engine/files/running_files.h"
#include "core/backends/shell/shell_background.h"
#include "core/backends/shell/shell_ports.h"
#include "core/backends/shell/shell_processes.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/gateway/control.h"
#include "core/gateway/gateway.h"

#include <fmt/format.h>

namespace sandpiper::engine {
namespace {

class EngineSession final : public Session, Lifecycle, Logs, Meter
{
public:
    EngineSession(std::shared_ptr<Engine> engine, const SessionInfo &info)
        : m_engine(std::move(engine))
        , m_client(m_engine->client)
        , m_info(info)
        , m_route("/containers/" + urlEscaped(info.id))
        , m_commands(m_engine, info)
        , m_shellFiles({m_commands, m_commands.internalAnnouncer()})
        , m_background(m_commands, m_commands.internalAnnouncer(), info.id)
        , m_ports(m_commands, m_commands.internalAnnouncer())
        , m_archiveFiles(m_engine, info.id)
        , m_runningFiles(m_shellFiles, m_archiveFiles)
        , m_examination(m_engine, info.id)
    {}

    Result<SessionDetails> details(const Call &call) override
    {
        const Container container = SP_TRY(inspect(call));
        const std::optional<gateway::Settings> settings = gatewayOf(container, *m_engine);
        SessionDetails found = container.details(networkRulesOf(container, settings));
        if (settings && container.state() == SessionState::Running)
            found.facts.push_back(gateway::stateOf(settings->folder));
        return found;
    }

    Result<NetworkRules> networkRules(const Call &call) override
    {
        const auto settings = gatewayOf(SP_TRY(inspect(call)), *m_engine);
        return settings ? gateway::NetworkStore(*settings).load() : Session::networkRules(call);
    }

    Result<void> changeNetwork(const NetworkChange &change, const Call &call) override
    {
        const Container container = SP_TRY(inspect(call));
        const auto settings = gatewayOf(container, *m_engine);
        return settings ? gateway::changeRules(*settings, change, call) : Session::changeNetwork(change, call);
    }

    Result<std::string> setNetworkCut(bool isCut, const Call &call) override
    {
        return setContainerNetworkCut(*m_engine, m_commands, m_info.id, isCut, call);
    }

    Result<void> brokerKeys(const std::vector<BrokeredKey> &keys, const Call &call) override
    {
        const auto settings = gatewayOf(SP_TRY(inspect(call)), *m_engine);
        return settings ? gateway::handOverKeys(settings->folder, keys, call) : Session::brokerKeys(keys, call);
    }

    Result<std::optional<std::vector<ImageChange>>> changesToImage(const Call &call) override
    {
        const Json answer = SP_TRY(m_client.send({.target = m_route + "/changes"}, call.within(5min)));
        std::vector<ImageChange> changes;
        for (const JsonView change : JsonView(answer).items()) {
            const std::int64_t kind = std::clamp<std::int64_t>(change["Kind"].integer().value_or(0), 0, 2);
            changes.push_back({static_cast<ImageChange::Kind>(kind), change["Path"].text()});
        }
        return changes;
    }

    /// An engine sends files only from a container, so one is made from the image and never started.
    Result<void> readImage(const std::function<Result<void>(Files &)> &read, const Call &call) override
    {
        const Container container = SP_TRY(inspect(call));
        if (const Mount mount = container.mountOf(m_info.workDir); !mount.kind.empty() && !isAnonymousVolume(mount))
            return fail(ErrorKind::Unsupported, "Its work directory is mounted, and does not come from its image.");
        const Json settings = {{"Image", JsonView(container.description())["Image"].text()},
                               {"Entrypoint", {"/never-started"}},
                               {"WorkingDir", "/"},
                               {"Labels", {{"sandpiper.probe", "1"}}},
                               {"HostConfig", {{"NetworkMode", "none"}}}};
        // The request is not cancelled halfway, because that would leave a container whose id nobody has.
        const Json created = SP_TRY(m_client.post("/containers/create?name=" + throwAwayName(), settings, {}));
        const std::string id = JsonView(created)["Id"].text();
        ArchiveFiles files(m_engine, id);
        Result<void> outcome = read(files);
        ignoreFailure(m_client.send({.method = "DELETE", .target = "/containers/" + urlEscaped(id) + "?force=1&v=1"},
                                    Call().within(EngineClient::requestTimeout)));
        return outcome;
    }

    Result<void> changeLimits(const ResourceLimits &wanted, const Call &call) override
    {
        return changeContainerLimits(m_client, m_info.id, wanted, call);
    }

    Examination *examination() override { return &m_examination; }
    Lifecycle *lifecycle() override { return this; }
    Commands *commands() override { return &m_commands; }
    Background *background() override { return &m_background; }
    Terminals *terminals() override { return &m_commands; }
    Files *liveFiles() override { return &m_runningFiles; }
    Files *storedFiles() override { return &m_archiveFiles; }
    Logs *logs() override { return this; }
    Meter *meter() override { return this; }
    Ports *ports() override { return &m_ports; }

private:
    Result<Container> inspect(const Call &call) const
    {
        Result<Container> container = Container::inspect(m_client, m_info.id, call);
        if (failedWith(container, ErrorKind::NotFound))
            container.error().message = printable(m_info.name) + " has been removed.";
        return container;
    }

    Result<void> post(const std::string &action, const Call &call)
    {
        SP_TRY(m_client.post(m_route + action, {}, call));
        return {};
    }

    Result<void> change(Ability action, const Call &call) override
    {
        const bool removes = action == Ability::Remove || action == Ability::Purge;
        const Container container =
            SP_TRY(removes && !m_info.trouble.empty() ? Container::inspectEvenIfDamaged(m_client, m_info.id, call)
                                                      : inspect(call));
        const bool paused = container.state() == SessionState::Paused;
        switch (action) {
        case Ability::Start:
            if (paused)
                return post("/unpause", call);
            if (container.state() != SessionState::Running) {
                SP_TRY(launchGatewayOf(container, *m_engine));
                if (const std::string folder = observerFolderOf(container, *m_engine); !folder.empty())
                    SP_TRY(prepareObserverFolder(folder));
            }
            return post("/start", call);
        case Ability::Pause:
            return post("/pause", call);
        case Ability::Stop:
        case Ability::Kill:
            if (m_info.traits->removedOnStop)
                SP_TRY(keepCommits(container, call));
            // Podman will not stop a paused container, and under cgroup v1 a frozen process cannot even be killed.
            if (paused)
                SP_TRY(post("/unpause", call));
            SP_TRY(post(action == Ability::Kill ? "/kill" : "/stop?t=10", call));
            SP_TRY(confirm([](SessionState state) { return state != SessionState::Running; }, "stop", call));
            if (m_info.traits->removedOnStop)
                releaseWhatItHad(container, call);
            return {};
        default:
            SP_TRY(keepCommits(container, call));
            SP_TRY(remove(action == Ability::Purge, call));
            releaseWhatItHad(container, call);
            return confirmNameIsFree(container.name(), call);
        }
    }

    [[nodiscard]] PrivateGit privateGit() const { return {m_engine->context.folders.data, m_info.id}; }

    Result<void> keepCommits(const Container &container, const Call &call)
    {
        if (container.state() == SessionState::Created)
            return {};
        Result<void> kept = privateGit().fetch(m_archiveFiles, call);
        if (!kept)
            kept.error().message =
                "It was not removed, because its commits could not be saved. " + kept.error().message;
        return kept;
    }

    void releaseWhatItHad(const Container &container, const Call &call)
    {
        removeGatewayOf(container, *m_engine);
        if (const std::string folder = observerFolderOf(container, *m_engine); !folder.empty())
            ignoreFailure(removeTree(folder));
        releasePrivateGit(*m_engine, privateGit(), call);
    }

    Result<void> remove(bool withVolumes, const Call &call)
    {
        // Podman would first wait out the container's grace period, where Docker kills at once.
        if (SP_TRY(m_client.version(call)).isPodman)
            ignoreFailure(post("/kill", call));
        const Result<Json> answer =
            m_client.send({.method = "DELETE", .target = m_route + (withVolumes ? "?force=1&v=1" : "?force=1")},
                          call.within(4 * EngineClient::requestTimeout));
        // A container that removes itself may be ahead of us.
        if (!answer && !failedWith(answer, ErrorKind::NotFound) && !m_info.traits->removedOnStop)
            return Failure(answer.error());
        return confirm([](SessionState) { return false; }, "removal", call);
    }

    /// Whatever made the container may have put another in its place, and the operator means the sandbox to be gone.
    Result<void> confirmNameIsFree(const std::string &name, const Call &call)
    {
        const Result<Container> holder = Container::inspect(m_client, name, call);
        if (!holder && !failedWith(holder, ErrorKind::NotFound))
            return Failure(holder.error());
        // An engine also answers to the beginning of an id.
        if (!holder || holder->name() != name)
            return {};
        return fail(ErrorKind::Failed, printable(name) + " was not contained: another container has taken its name.",
                    {}, "Stop the program that recreates it, then remove it again.");
    }

    /// Waits until the container is gone or in a state that `accepts`.
    Result<void> confirm(bool (*accepts)(SessionState), std::string_view what, const Call &call)
    {
        for (Milliseconds pause = 10ms; pause < 5s; pause *= 2) {
            const Result<Container> container = inspect(call);
            if (failedWith(container, ErrorKind::NotFound) || (container && accepts(container->state())))
                return {};
            if (!sleepFor(pause, call.stop))
                break;
        }
        return fail(
            ErrorKind::Failed,
            fmt::format("{} was not contained: the engine accepted its {}, but the result could not be confirmed.",
                        printable(m_info.name), what));
    }

    Result<void> readLogs(const LogRequest &request, const Call &call) override
    {
        const Deadline until = Deadline::clock::now() + request.startWait;
        bool hasAny = false;
        const auto noting = [&hasAny](const ByteSink &sink) {
            return [&hasAny, &sink](std::string_view bytes) {
                hasAny = true;
                return sink(bytes);
            };
        };
        const LogRequest noted{request.lastLines, request.follow, noting(request.output), noting(request.errorOutput)};
        while (true) {
            const Container container = SP_TRY(inspect(call));
            // Docker opens the log of a stopped container anew, which makes a removal that is under way fail.
            if (container.isGoing())
                return fail(ErrorKind::Conflict, printable(m_info.name) + " is being removed.");
            // The engine holds a request while a container starts. With the pause here, that is the one for the logs,
            // so even the briefest container is read while it runs.
            const bool waits = container.state() == SessionState::Created && Deadline::clock::now() < until
                               && sleepFor(10ms, call.stop);
            SP_TRY(requestLogs(noted, container.hasTerminal(), call));
            if (!waits || hasAny)
                return {};
        }
    }

    Result<void> requestLogs(const LogRequest &request, bool raw, const Call &call)
    {
        const std::string target = fmt::format("{}/logs?stdout=1&stderr=1&follow={:d}&tail={}", m_route, request.follow,
                                               request.lastLines ? std::to_string(*request.lastLines) : "all");
        const std::unique_ptr<HttpExchange> exchange = SP_TRY(m_client.begin({.target = target}, call));
        // Podman sends no head until there is a first line.
        SP_TRY(m_client.accept(*exchange, request.follow ? call : call.within(EngineClient::requestTimeout)));
        if (raw)
            return pump(exchange->source(), request.output, call);
        return FrameSplitter(request.output, request.errorOutput).drain(exchange->source(), call);
    }

    Result<Usage> usage(const Call &call) override
    {
        const Json stats = SP_TRY(m_client.get(m_route + "/stats?stream=0&one-shot=1", call));
        return usageFromStats(stats);
    }

    Result<Usage> usageAtStart(const Call &call) override
    {
        return m_client.isOnThisComputer() ? measureStartOf(m_info.id, call) : Meter::usageAtStart(call);
    }

    Result<std::uint64_t> diskUsed(const Call &call) override
    {
        // Docker fails to remove a container while it is being measured, and this one may end at any moment.
        if (m_info.traits->removedOnStop)
            return Meter::diskUsed(call);
        const Json facts = SP_TRY(m_client.send({.target = m_route + "/json?size=1"}, call.within(2min)));
        const bool isFolderHere = m_client.isOnThisComputer() && !m_info.workDirOnHost.empty();
        // Podman leaves out a size of zero.
        return JsonView(facts)["SizeRw"].positive().value_or(0) + (isFolderHere ? diskUsedBy(m_info.workDirOnHost) : 0)
               + (m_info.homeOnHost.empty() ? 0 : diskUsedBy(m_info.homeOnHost));
    }

    Result<std::vector<Process>> processes(const Call &call) override
    {
        return processesByEngine(m_client, m_info.id, call);
    }

    Result<std::vector<Process>> processesInside(const Call &call) override
    {
        return processesInContainer(m_client, m_commands, m_info.id, call);
    }

    Result<void> signal(const Process &process, const std::string &name, const Call &call) override
    {
        // Root may have no capabilities here, but a process's own user needs none.
        EngineCommands asOwner = m_commands.asUser(process.user);
        return ShellProcesses(asOwner, asOwner.internalAnnouncer()).signal(process, name, call);
    }

    std::shared_ptr<Engine> m_engine;
    EngineClient &m_client;
    SessionInfo m_info;
    std::string m_route;
    EngineCommands m_commands;
    ShellFiles m_shellFiles;
    ShellBackground m_background;
    ShellPorts m_ports;
    ArchiveFiles m_archiveFiles;
    RunningFiles m_runningFiles;
    ContainerExamination m_examination;
};

} // namespace

std::unique_ptr<Session> openContainer(std::shared_ptr<Engine> engine, const SessionInfo &info)
{
    return std::make_unique<EngineSession>(std::move(engine), info);
}

Result<SessionInfo> runContainer(const std::shared_ptr<Engine> &engine, const std::string &name, Json settings,
                                 const Call &call, const std::function<Result<void>(const std::string &)> &beforeStart,
                                 const std::optional<Provision> &provision, bool isObserved)
{
    // The request is not cancelled halfway, because that would leave a container whose id nobody has.
    SP_TRY(call.check());
    const std::optional<std::string> gatewayFolder = SP_TRY(addGateway(settings, *engine, provision));
    const auto create = [&](const Json &request) {
        return engine->client.post("/containers/create?name=" + name, request, {});
    };
    Json observed = settings;
    const std::string observerFolder = isObserved ? SP_TRY(addObserver(observed, *engine)) : "";
    Result<Json> answer = create(observed);
    if (!answer && isObserved) {
        ignoreFailure(removeTree(observerFolder));
        // An engine behind a socket of this computer may still not see our files, as from inside another container.
        if (contains(answer.error().detail, observerFolder))
            answer = create(settings);
    }
    if (!answer && gatewayFolder)
        ignoreFailure(gateway::remove(*gatewayFolder));
    if (failedWith(answer, ErrorKind::NotFound))
        return noSuchImage(JsonView(settings)["Image"].text());
    if (!answer && contains(answer.error().detail, "already in use"))
        return fail(ErrorKind::Exists, "There is already a container named “" + name + "”.", {},
                    "Choose another name.");
    const Json created = SP_TRY(std::move(answer));

    const SessionInfo made{.id = JsonView(created)["Id"].text(), .name = name};
    const std::unique_ptr<Session> session = openContainer(engine, made);
    const auto start = [&]() -> Result<SessionInfo> {
        if (beforeStart)
            SP_TRY(beforeStart(made.id));
        SP_TRY(session->lifecycle()->change(Ability::Start, call));
        return SP_TRY(Container::inspect(engine->client, made.id, call))
            .info(*engine, *ToolCatalog::load(engine->context.folders));
    };
    Result<SessionInfo> started = start();
    if (!started)
        ignoreFailure(session->lifecycle()->change(Ability::Purge, Call().within(EngineClient::requestTimeout)));
    return started;
}

} // namespace sandpiper::engine
