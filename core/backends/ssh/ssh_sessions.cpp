#include "core/backends/ssh/ssh_sessions.h"

#include "core/backends/common/folder_sessions.h"
#include "core/backends/shell/shell_ports.h"
#include "core/backends/ssh/sftp_files.h"
#include "core/backends/ssh/ssh_commands.h"
#include "core/base/path.h"
#include "core/base/text.h"

namespace sandpiper::ssh_host {
namespace {

/// Keeps a workspace's id apart from the machine's, whatever the folder is called.
constexpr std::string_view workspaceIdPrefix = "folder.";

class MachineSession final : public Session
{
public:
    explicit MachineSession(std::shared_ptr<Machine> machine)
        : m_machine(std::move(machine))
        , m_commands(m_machine->link())
        , m_files(*m_machine, "/")
    {}

    Result<SessionDetails> details(const Call &) override
    {
        const ssh::Link &link = *m_machine->link();
        return SessionDetails{.facts = {{"SSH host", link.address().text()},
                                        {"Transport", link.describeTransport()},
                                        {"Isolation", "None: this is the machine itself"}},
                              .factsOnly = true};
    }

    Commands *commands() override { return &m_commands; }
    Terminals *terminals() override { return &m_commands; }
    Files *liveFiles() override { return &m_files; }
    Ports *ports() override { return &m_ports; }

private:
    std::shared_ptr<Machine> m_machine;
    SshCommands m_commands;
    ShellPorts m_ports{m_commands, {}};
    SftpFiles m_files;
};

class RemoteWorkspace final : public Session
{
public:
    RemoteWorkspace(std::shared_ptr<Machine> machine, const std::string &folder)
        : m_machine(std::move(machine))
        , m_folder(folder)
        , m_files(*m_machine, folder)
    {}

    Result<SessionDetails> details(const Call &) override { return folderDetails(m_folder); }
    Files *storedFiles() override { return &m_files; }

private:
    std::shared_ptr<Machine> m_machine;
    std::string m_folder;
    SftpFiles m_files;
};

} // namespace

SessionInfo describeMachine(const std::string &hostName, const MachineFacts &facts)
{
    SessionInfo info{.host = hostName,
                     .id = std::string(machineSessionName),
                     .name = std::string(machineSessionName),
                     .state = SessionState::Running,
                     .tool = "ssh",
                     .runtime = facts.system,
                     .workDir = facts.home,
                     .isolated = false};
    SessionTraits traits;
    traits.blindSpot = "This is the machine itself, so Sandpiper cannot see what others run on it.";
    if (facts.commands)
        info.abilities.add({Ability::Commands, Ability::Terminal, Ability::Ports});
    else
        traits.explainMissing({Ability::Commands, Ability::Terminal, Ability::Ports}, facts.commands.error().message);
    if (facts.files)
        info.abilities.add({Ability::LiveFiles});
    else
        traits.explainMissing({Ability::LiveFiles, Ability::StoredFiles}, facts.files.error().text());
    traits.explainMissing(Abilities::all(),
                          "It is the machine itself, which Sandpiper does not start, stop or measure.");
    info.traits = std::move(traits);
    return info;
}

Result<std::vector<SessionInfo>> listWorkspaces(Machine &machine, const std::string &hostName,
                                                const std::string &folder, const Call &call)
{
    const std::string root = SP_TRY(machine.realFolder(folder, call));
    SftpFiles files(machine, "/");
    std::vector<SessionInfo> sessions = SP_TRY(workspacesIn(files, root, hostName, call));
    std::vector<std::string> inner;
    inner.reserve(sessions.size());
    for (const SessionInfo &session : sessions)
        inner.push_back(path::join(session.workDir, "workspace"));
    const std::vector<bool> isThere = SP_TRY(
        machine.sftp().use(call, [&](sftp::Channel &channel) { return sftp::areFolders(channel, inner, call); }));
    for (size_t place = 0; place < sessions.size(); ++place) {
        sessions[place].id.insert(0, workspaceIdPrefix);
        if (sessions[place].name == machineSessionName)
            sessions[place].name = sessions[place].id;
        if (isThere[place])
            sessions[place].workDir = inner[place];
    }
    return sessions;
}

std::unique_ptr<Session> openOnMachine(std::shared_ptr<Machine> machine, const SessionInfo &info)
{
    if (info.id == machineSessionName)
        return std::make_unique<MachineSession>(std::move(machine));
    if (!info.id.starts_with(workspaceIdPrefix))
        return nullptr;
    const bool opensWithin = path::name(info.workDir) != info.id.substr(workspaceIdPrefix.size());
    return std::make_unique<RemoteWorkspace>(std::move(machine),
                                             opensWithin ? path::parent(info.workDir) : info.workDir);
}

} // namespace sandpiper::ssh_host
