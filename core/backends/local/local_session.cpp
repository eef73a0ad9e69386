#include "core/backends/local/local_session.h"

#include "core/backends/common/network_routes.h"
#include "core/backends/common/shared_folders.h"
#include "core/backends/common/workspace_rules.h"
#include "core/backends/local/bubblewrap.h"
#include "core/backends/local/local_profile.h"
#include "core/backends/local/protocol.h"
#include "core/backends/shell/shell_processes.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/gateway/control.h"
#include "core/gateway/gateway.h"
#include "core/model/hosts/host.h"

#include <algorithm>
#include <csignal>
#include <sys/syscall.h>
#include <unistd.h>

namespace sandpiper::local {

LocalSession::LocalSession(SandboxFolder folder, std::string id, HostContext context)
    : m_folder(std::move(folder))
    , m_id(std::move(id))
    , m_context(std::move(context))
    , m_commands(m_folder)
    , m_shellFiles({m_commands})
    , m_background(m_commands, {}, m_id)
    , m_examination(m_folder, m_context)
{}

Result<SandboxRecord> LocalSession::record() const
{
    Result<SandboxRecord> stored = m_folder.load();
    if (failedWith(stored, ErrorKind::NotFound) || (stored && stored->id != m_id))
        return noSuchSession(m_folder.name());
    return stored;
}

PrivateGit LocalSession::privateGit() const
{
    return {m_context.folders.data, m_id};
}

Result<SessionDetails> LocalSession::details(const Call &)
{
    const SandboxRecord stored = SP_TRY(record());
    const std::string workspace = m_folder.workspace(stored);
    const std::vector<Mount> mounts = SP_TRY(sandboxMounts(m_folder, stored, m_context));
    SessionDetails details{
        .facts = {{"Profile", stored.profile.name},
                  {"Workspace", workspace},
                  {"Isolation", "Its own user, process, network and mount namespaces; no capabilities"}},
        .mounts = mounts,
        .environment = sandboxEnvironment(stored.profile),
    };
    const NetworkRules network = gateway::rulesInForce(gatewayOf(m_folder, stored, m_context));
    std::ranges::move(confinementOnLocal(stored, network), std::back_inserter(details.facts));
    if (stored.profile.network.kind != NetworkAccess::None && m_folder.connect())
        details.facts.push_back(gateway::stateOf(m_folder.file("gateway")));
    return details;
}

Result<NetworkRules> LocalSession::networkRules(const Call &)
{
    const SandboxRecord stored = SP_TRY(record());
    return gateway::NetworkStore(gatewayOf(m_folder, stored, m_context)).load();
}

Result<void> LocalSession::changeNetwork(const NetworkChange &change, const Call &call)
{
    const SandboxRecord stored = SP_TRY(record());
    return gateway::changeRules(gatewayOf(m_folder, stored, m_context), change, call);
}

Result<void> LocalSession::brokerKeys(const std::vector<BrokeredKey> &keys, const Call &call)
{
    SP_TRY(record());
    return gateway::handOverKeys(m_folder.file("gateway"), keys, call);
}

Result<std::string> LocalSession::setNetworkCut(bool isCut, const Call &call)
{
    const SandboxRecord stored = SP_TRY(record());
    const bool hasGateway = stored.profile.network.kind != NetworkAccess::None;
    if (!hasGateway && !isCut)
        return fail(ErrorKind::Conflict, m_folder.name() + " was made without a network, so there is none to restore.");

    const std::string said = hasGateway ? SP_TRY(gateway::setCut(gatewayOf(m_folder, stored, m_context), isCut, call))
                                        : "It was made without a network.";
    const Result<InitConnection> init = m_folder.connect();
    return isCut && init ? said + " " + SP_TRY(confirmRoutes(routesOfProcess(init->process), true)) : said;
}

Result<void> LocalSession::change(Ability action, const Call &call)
{
    SP_TRY(record());
    const Descriptor lock = SP_TRY(m_folder.lock(call));
    const SandboxRecord stored = SP_TRY(record());
    if (action == Ability::Start)
        return start(stored, call);

    SP_TRY(stop(stored, action == Ability::Stop, call));
    ControlGroups::remove(stored.controlGroups);
    if (action != Ability::Remove && action != Ability::Purge && !stored.profile.removedOnStop)
        return {};
    // The workspace goes first: if that fails, the sandbox is still listed and the removal can be tried again.
    // A folder that the user supplied is never inside this one.
    // It loses its name at once, so that the recorder cannot take a half-deleted workspace for the agent's work.
    std::ignore = rename(m_folder.file("workspace").c_str(), m_folder.file("workspace.removed").c_str());
    SP_TRY(removeTree(m_folder.file("workspace.removed")));
    SP_TRY(removeTree(m_folder.file("workspace")));
    SP_TRY(removeTree(m_folder.home()));
    SP_TRY(removeTree(m_folder.location()));
    privateGit().removeIfUnused();
    return {};
}

Result<void> LocalSession::start(SandboxRecord record, const Call &call)
{
    if (!failedWith(m_folder.connect(), ErrorKind::Conflict))
        return {};

    const std::string workspace = m_folder.workspace(record);
    // Another sandbox that has a parent folder could have put a link in its place since.
    if (!record.suppliedWorkspace.empty() && SP_TRY(checkWorkspace(workspace, m_context)) != workspace)
        return fail(ErrorKind::Denied, "The workspace " + printable(workspace) + " has been replaced by a link.", {},
                    "Restore the folder, or create a new sandbox.");

    if (SP_TRY(withCheckedMounts(record.profile, m_context)) != record.profile)
        return fail(ErrorKind::Denied, "A folder that the sandbox mounts has been replaced by a link.", {},
                    "Restore the folder, or create a new sandbox.");

    // This is done at each start, because the user may have added a repository since the last.
    std::vector<Mount> shared;
    if (!record.suppliedWorkspace.empty() && !record.isServiceWorkspace)
        shared.push_back({std::string(localWorkDir), workspace});
    for (const ProfileMount &mount : record.profile.mounts) {
        if (mount.isWritable)
            shared.push_back({mount.target, mount.source});
    }
    SP_TRY(prepareLocalGit(shared, privateGit(), call.quietly()));
    SP_TRY(makePrivateFolder(m_folder.home()));

    record.startedAt = now();
    record.stoppedAt.reset();
    // Remove the control groups of a run that ended without being stopped.
    ControlGroups::remove(record.controlGroups);
    const CgroupPlacement placement = SP_TRY(ControlGroups(m_context.environment).prepare(record.id, record.profile));
    if (Result<void> launched = launchSandbox(m_folder, record, placement, m_context, call); !launched) {
        ControlGroups::remove(placement.folders);
        return launched;
    }
    record.controlGroups = placement.folders;
    record.held = ControlGroups::heldFor(SP_TRY(m_folder.connect()).process, record.id, record.profile);
    return m_folder.save(record);
}

Result<void> LocalSession::stop(SandboxRecord record, bool gently, const Call &call)
{
    Result<InitConnection> connected = m_folder.connect();
    if (failedWith(connected, ErrorKind::Conflict))
        return {};
    const InitConnection init = SP_TRY(std::move(connected));

    // The kernel reports process 1 as ended only when nothing else is left in its namespace.
    const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, init.process, 0)));
    if (!process)
        return errno == ESRCH ? Result<void>() : failSystem("Could not stop " + m_folder.name(), errno);
    const auto endsWithin = [&](Milliseconds time) { return waitUntilReady(process.get(), POLLIN, call.within(time)); };

    const bool asked = gently && init_protocol::send(init.socket.get(), {{init_protocol::Verb::Stop}});
    if (!asked || failedWith(endsWithin(5s), ErrorKind::TimedOut))
        syscall(SYS_pidfd_send_signal, process.get(), SIGKILL, nullptr, 0);
    if (!endsWithin(10s))
        return fail(ErrorKind::Failed,
                    m_folder.name() + " was told to stop, but Sandpiper could not confirm that it stopped.");
    record.stoppedAt = now();
    return m_folder.save(record);
}

Result<ProcessTree> LocalSession::processTree() const
{
    return ProcessTree::of(SP_TRY(m_folder.connect()).process);
}

Result<Usage> LocalSession::usage(const Call &)
{
    return SP_TRY(processTree()).usage();
}

Result<std::vector<Process>> LocalSession::processes(const Call &)
{
    return SP_TRY(processTree()).processes();
}

Result<void> LocalSession::signal(const Process &process, const std::string &name, const Call &call)
{
    return ShellProcesses(m_commands, {}).signal(process, name, call);
}

Result<std::uint64_t> LocalSession::diskUsed(const Call &)
{
    return diskUsedBy(m_folder.workspace(SP_TRY(record()))) + diskUsedBy(m_folder.home());
}

template <typename Work>
std::invoke_result_t<Work, Files &> LocalSession::withFilesAt(const std::string &file, Work work)
{
    const SandboxRecord stored = SP_TRY(record());
    if (path::isWithin(file, localWorkDir)) {
        const std::string root = m_folder.workspace(stored);
        std::vector<Mount> inner = SP_TRY(privateGit().load()).mounts;
        std::erase_if(inner, [](const Mount &mount) { return !path::isWithin(mount.target, localWorkDir); });
        for (Mount &mount : inner)
            mount.target = path::join(root, path::relative(mount.target, localWorkDir));
        RootedFiles workspace(root, std::string(localWorkDir), RootedFiles::Links::Follow, MountTable(inner));
        return work(workspace);
    }
    if (m_folder.connect())
        return work(m_shellFiles);
    if (!path::isWithin(file, localHome))
        return fail(ErrorKind::Denied, "A stopped sandbox keeps only what is in /workspace and /home/sandbox.", {},
                    "Start it to see its other files.");
    RootedFiles home(m_folder.home(), std::string(localHome));
    return work(home);
}

Result<Listing> LocalSession::list(const std::string &folder, const Call &call)
{
    return withFilesAt(folder, [&](Files &files) { return files.list(folder, call); });
}

Result<FileEntry> LocalSession::stat(const std::string &file, const Call &call)
{
    return withFilesAt(file, [&](Files &files) { return files.stat(file, call); });
}

Result<void> LocalSession::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    return withFilesAt(file, [&](Files &files) { return files.read(file, limit, sink, call); });
}

Result<void> LocalSession::write(const std::string &file, const Content &content, const Call &call)
{
    return withFilesAt(file, [&](Files &files) { return files.write(file, content, call); });
}

Result<void> LocalSession::edit(const FileEdit &change, const Call &call)
{
    return withFilesAt(change.file, [&](Files &files) { return files.edit(change, call); });
}

Result<void> LocalSession::readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit,
                                    const ByteSink &sink, const Call &call)
{
    return withFilesAt(file, [&](Files &files) { return files.readFrom(file, offset, limit, sink, call); });
}

Result<BatchFailures> LocalSession::apply(const std::string &root, FileBatch batch, const Call &call)
{
    return withFilesAt(root, [&](Files &files) { return files.apply(root, std::move(batch), call); });
}

Result<void> LocalSession::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    return withFilesAt(root, [&](Files &files) { return files.walk(root, visitor, call); });
}

Result<std::vector<std::string>> LocalSession::followLinks(std::vector<std::string> files, const Call &call)
{
    // A link may lead out of the workspace and back in, which only a look from inside shows.
    if (m_folder.connect())
        return m_shellFiles.followLinks(std::move(files), call);
    return withFilesAt(std::string(localWorkDir), [&](Files &stored) { return stored.followLinks(files, call); });
}

} // namespace sandpiper::local
