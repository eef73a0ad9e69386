#include "core/backends/ssh/ssh_host.h"

#include "core/backends/common/ssh_url.h"
#include "core/backends/common/workspace_rules.h"
#include "core/backends/engine/engine_host.h"
#include "core/backends/ssh/ssh_sessions.h"
#include "core/base/text.h"

#include <algorithm>

namespace sandpiper::ssh_host {
namespace {

const HostOption engineSocketOption{"engine_socket", "Engine", "The socket's path, if it is not in a standard place"};

constexpr Milliseconds lookingInterval = 3s;
constexpr Milliseconds engineSearchInterval = 1min;

/// Adds the sessions that are not containers to what an engine reports.
class MergingObserver final : public HostObserver
{
public:
    using Lister = std::function<Result<std::vector<SessionInfo>>()>;

    MergingObserver(HostObserver &observer, Lister listOthers)
        : m_observer(observer)
        , m_listOthers(std::move(listOthers))
        , m_differ(observer)
    {}

    /// Fails if the others cannot be listed, which leaves them as they were.
    Result<void> look()
    {
        m_others = SP_TRY(m_listOthers());
        if (m_hasListed)
            m_differ.update(m_others);
        return {};
    }

    void dropContainers()
    {
        if (m_hasContainers || !m_hasListed)
            listed({});
        m_hasContainers = false;
    }

    bool hasContainers() const { return m_hasContainers; }

    void listed(std::vector<SessionInfo> containers) override
    {
        m_hasListed = true;
        m_hasContainers = true;
        m_differ.reset(m_others, std::move(containers));
    }

    void alive() override
    {
        if (look())
            m_observer.alive();
    }

    void changed(SessionInfo session) override { m_observer.changed(std::move(session)); }
    void removed(const std::string &id) override { m_observer.removed(id); }
    void happened(const ActivityEvent &event) override { m_observer.happened(event); }
    void capacityIs(const Capacity &capacity) override { m_observer.capacityIs(capacity); }

private:
    HostObserver &m_observer;
    Lister m_listOthers;
    ListingDiffer m_differ;
    std::vector<SessionInfo> m_others;
    bool m_hasListed = false;
    bool m_hasContainers = false;
};

class SshHost final : public Host
{
public:
    SshHost(const std::string &name, const HostContext &context, std::shared_ptr<Machine> machine, std::string folder)
        : m_name(name)
        , m_folder(std::move(folder))
        , m_machine(std::move(machine))
        , m_engine(engine::makeEngineHostThrough(m_machine->engineTunnel(), name, context,
                                                 std::bind_front(&SshHost::checkWorkspaceThere, this)))
    {}

    Result<void> trace(const StepSink &steps, const Call &call) override
    {
        SP_TRY(link().trace(steps, call));
        const MachineFacts facts = SP_TRY(m_machine->facts(call, 0ms));
        steps({"SFTP", facts.files.map([&facts] { return "Starts in " + printable(facts.home); }), true});
        if (!m_folder.empty()) {
            const auto count = [](const std::vector<SessionInfo> &found) { return counted(found.size(), "workspace"); };
            steps({"Folder", listWorkspaces(*m_machine, m_name, m_folder, call).map(count), true});
        }
        const auto greet = [&](const std::string &socket) {
            return m_engine->probe(call).map(
                [&](const std::string &what) { return what + ", at " + printable(socket); });
        };
        steps({"Engine", facts.engineSocket.and_then(greet), true});
        return call.check();
    }

    Result<std::string> probe(const Call &call) override
    {
        const MachineFacts facts = SP_TRY(m_machine->facts(call));
        return (facts.system.empty() ? "A machine" : printable(facts.system)) + ", over SSH";
    }

    Result<HostIdentity> identity(const Call &call) override
    {
        const MachineFacts facts = SP_TRY(m_machine->facts(call));
        if (facts.engineSocket)
            return m_engine->identity(call);
        HostIdentity found;
        if (!facts.bootId.empty())
            found.addMark(facts.bootId + " " + facts.home + " " + m_folder);
        return found;
    }

    Result<std::vector<SessionInfo>> list(const Call &call) override
    {
        std::vector<SessionInfo> sessions = SP_TRY(listWithoutContainers(call));
        const Result<std::string> socket = SP_TRY(m_machine->facts(call)).engineSocket;
        const auto containers = socket.and_then([&](const std::string &) { return m_engine->list(call); });
        SP_TRY(noteProblem(m_engineProblem, containers, failedWith(socket, ErrorKind::NotFound), call));
        if (containers)
            sessions.insert(sessions.end(), containers->begin(), containers->end());
        return sessions;
    }

    /// The machine and the workspaces come first: a name that is taken for one of those can destroy nothing.
    Result<SessionInfo> find(const std::string &name, const Call &call) override
    {
        const MachineFacts facts = SP_TRY(m_machine->facts(call));
        if (name == machineSessionName)
            return describeMachine(m_name, facts);
        for (const SessionInfo &session : SP_TRY(listWithoutContainers(call))) {
            if (session.name == name || session.id == name)
                return session;
        }
        return failedWith(facts.engineSocket, ErrorKind::NotFound) ? noSuchSession(name) : m_engine->find(name, call);
    }

    bool isPolled() const override { return false; }
    bool hasContainers() const override { return true; }

    Result<void> watch(HostObserver &observer, const Call &call) override
    {
        const std::shared_ptr<ssh::Connection> connection = SP_TRY(link().connection(call));
        MergingObserver merger(observer, [&] { return listWithoutContainers(call); });
        while (true) {
            SP_TRY(merger.look());
            const Result<std::string> socket = SP_TRY(m_machine->facts(call, engineSearchInterval)).engineSocket;
            const Result<void> ended = socket.and_then([&](const std::string &) { return watchEngine(merger, call); });
            // An engine that has gone quiet may be the first sign that the whole connection has.
            if (merger.hasContainers() && connection->check())
                SP_TRY(m_machine->facts(call, 0ms));
            SP_TRY(connection->check());
            SP_TRY(noteProblem(m_engineProblem, ended, failedWith(socket, ErrorKind::NotFound), call));
            merger.dropContainers();
            observer.alive();
            for (Milliseconds waited = 0ms; waited < lookingInterval && sleepFor(250ms, call.stop); waited += 250ms)
                SP_TRY(connection->check());
            SP_TRY(call.check());
        }
    }

    Result<std::vector<ActivityEvent>> history(Timestamp since, const Call &call) override
    {
        if (!SP_TRY(m_machine->facts(call)).engineSocket)
            return {};
        return m_engine->history(since, call);
    }

    std::optional<CreateOptions> createOptions() const override { return m_engine->createOptions(); }

    Result<std::vector<std::string>> images(const Call &call) override
    {
        SP_TRY(SP_TRY(m_machine->facts(call)).engineSocket);
        return m_engine->images(call);
    }

    Result<std::vector<std::string>> checkSpec(const SandboxSpec &spec, const Call &call) override
    {
        SP_TRY(SP_TRY(m_machine->facts(call)).engineSocket);
        return m_engine->checkSpec(spec, call);
    }

    Result<SessionInfo> create(const SandboxSpec &spec, const Call &call) override
    {
        SP_TRY(SP_TRY(m_machine->facts(call)).engineSocket);
        if (std::ranges::count(SP_TRY(listWithoutContainers(call)), spec.name, &SessionInfo::name) > 0)
            return fail(ErrorKind::Exists,
                        "“" + printable(spec.name) + "” is the name of the machine or of a workspace on it.", {},
                        "Choose another name.");
        return m_engine->create(spec, call);
    }

    ImageMaker *imageMaker() override { return m_engine->imageMaker(); }
    Housekeeping *housekeeping() override { return m_engine->housekeeping(); }
    void reconnect() override { link().retry(); }

    std::string note() const override
    {
        const std::scoped_lock lock(m_mutex);
        std::vector<std::string> parts;
        if (m_folderProblem)
            parts.push_back("Its workspaces are not listed. " + m_folderProblem->text());
        if (m_engineProblem)
            parts.push_back("Its containers are not listed. " + m_engineProblem->text());
        return joined(parts, " ");
    }

    std::unique_ptr<Session> open(const SessionInfo &info) override
    {
        std::unique_ptr<Session> session = openOnMachine(m_machine, info);
        return session ? std::move(session) : m_engine->open(info);
    }

private:
    ssh::Link &link() const { return *m_machine->link(); }

    Result<std::vector<SessionInfo>> listWithoutContainers(const Call &call)
    {
        std::vector<SessionInfo> sessions = {describeMachine(m_name, SP_TRY(m_machine->facts(call)))};
        if (m_folder.empty())
            return sessions;
        const Result<std::vector<SessionInfo>> workspaces = listWorkspaces(*m_machine, m_name, m_folder, call);
        SP_TRY(noteProblem(m_folderProblem, workspaces, false, call));
        if (workspaces)
            sessions.insert(sessions.end(), workspaces->begin(), workspaces->end());
        return sessions;
    }

    Result<void> watchEngine(MergingObserver &merger, const Call &call)
    {
        SP_TRY(m_engine->probe(call));
        SP_TRY(noteProblem(m_engineProblem, Result<void>(), false, call));
        return m_engine->watch(merger, call);
    }

    /// One part that fails leaves the others in use, unless it is the connection or the call that has ended.
    template <typename T>
    Result<void> noteProblem(std::optional<Error> &problem, const Result<T> &outcome, bool isExpected, const Call &call)
    {
        SP_TRY(call.check());
        if (!outcome && !link().isConnected())
            return Failure(outcome.error());
        const std::scoped_lock lock(m_mutex);
        problem = outcome || isExpected ? std::nullopt : std::optional(outcome.error());
        return {};
    }

    Result<std::string> checkWorkspaceThere(const std::string &folder, const Call &call)
    {
        const std::string real = SP_TRY(m_machine->realFolder(folder, call));
        return checkRemoteWorkspace(real, SP_TRY(m_machine->facts(call)).home);
    }

    std::string m_name;
    std::string m_folder;
    std::shared_ptr<Machine> m_machine;
    std::unique_ptr<Host> m_engine;

    mutable std::mutex m_mutex;
    std::optional<Error> m_folderProblem;
    std::optional<Error> m_engineProblem;
};

} // namespace

HostKind sshHostKind()
{
    return {.title = "SSH host",
            .description = "Any machine that ssh can reach, with its shell, files and containers. With a folder in the "
                           "address, each subfolder is a workspace.",
            .schemes = {"ssh"},
            .exampleUrl = "ssh://build-1 or ssh://me@build-1:22/srv/workspaces",
            .options = {sshConfigOption, engineSocketOption}};
}

Result<std::unique_ptr<Host>> makeSshHost(const HostConfig &config, const HostContext &context)
{
    SshPlace place = SP_TRY(sshPlaceOf(config.url, config, context));
    std::string socket = config.option(engineSocketOption.key);
    // As Podman and Docker write the address of a remote engine.
    if (place.path.ends_with(".sock") && socket.empty())
        std::swap(socket, place.path);
    if (!socket.empty() && !socket.starts_with('/'))
        return fail(ErrorKind::Invalid, "The engine's socket needs its full path on that machine.", {},
                    "Write it like /run/user/1000/podman/podman.sock.");
    return std::make_unique<SshHost>(config.name, context, std::make_shared<Machine>(place.link, socket), place.path);
}

} // namespace sandpiper::ssh_host
