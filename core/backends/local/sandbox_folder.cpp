#include "core/backends/local/sandbox_folder.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/policy/profile_store.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

namespace sandpiper::local {
namespace {

constexpr int sandboxRecordVersion = 2;

/// Goes through the open folder, because a socket's address holds only 107 bytes.
sockaddr_un controlAddress(const Descriptor &folder)
{
    sockaddr_un address{.sun_family = AF_UNIX};
    (folder.procPath() + "/control.sock").copy(address.sun_path, sizeof(address.sun_path) - 1);
    return address;
}

/// In version 1 only its profile's name marked a service's sandbox, and two profiles kept the home folder in memory.
void upgradeSandboxRecord(SandboxRecord &record)
{
    record.isServiceWorkspace = record.profile.name == "sandboxd";
    if (record.profile.name == "project" || record.profile.name == "locked-down")
        record.profile.memoryFolders.erase("/home/sandbox");
}

} // namespace

SandboxFolder::SandboxFolder(std::string folder)
    : m_folder(std::move(folder))
{}

std::string SandboxFolder::name() const
{
    return path::name(m_folder);
}

std::string SandboxFolder::file(std::string_view name) const
{
    return path::join(m_folder, name);
}

std::string SandboxFolder::workspace(const SandboxRecord &record) const
{
    if (!record.suppliedWorkspace.empty())
        return record.suppliedWorkspace;
    return path::join(realPath(m_folder).value_or(m_folder), "workspace");
}

std::string SandboxFolder::home() const
{
    return path::join(realPath(m_folder).value_or(m_folder), "home");
}

Result<SandboxRecord> SandboxFolder::load() const
{
    const Json document = SP_TRY(readDocument(file("sandbox.json"), sandboxRecordVersion));
    const JsonView record = document;
    SandboxRecord loaded{record["id"].text(), record["workspace"].text(), parseTimestamp(record["created_at"].text()),
                         parseTimestamp(record["started_at"].text()), parseTimestamp(record["stopped_at"].text())};
    loaded.profile = SP_TRY(profileFromJson(record["profile_name"].text(), toJsonText(record["profile"].copy())));
    const auto isHeld = [&record](const char *limit) { return record["held"][limit].isTrue(); };
    const ResourceLimits &asked = loaded.profile.limits;
    loaded.held = {{isHeld("memory") ? asked.memory : std::nullopt, isHeld("cpus") ? asked.cpus : std::nullopt,
                    isHeld("processes") ? asked.processes : std::nullopt},
                   isHeld("swap")};
    loaded.controlGroups = record["control_groups"].texts();
    loaded.isServiceWorkspace = record["service_workspace"].isTrue();
    loaded.project = record["project"].text();
    for (const JsonView mount : record["provided"].items())
        loaded.provided.push_back({mount["source"].text(), mount["target"].text()});
    if (record["version"].number() < 2)
        upgradeSandboxRecord(loaded);
    return loaded;
}

Result<void> SandboxFolder::save(const SandboxRecord &record) const
{
    const auto timeOrNull = [](std::optional<Timestamp> time) { return time ? Json(formatUtc(*time)) : Json(); };
    const Json profile = SP_TRY(parseJson(profileAsJson(record.profile)));
    Json provided = Json::array();
    for (const ProfileMount &mount : record.provided)
        provided.push_back({{"source", mount.source}, {"target", mount.target}});
    const Json document = {
        {"version", sandboxRecordVersion},
        {"id", record.id},
        {"workspace", record.suppliedWorkspace},
        {"created_at", timeOrNull(record.createdAt)},
        {"started_at", timeOrNull(record.startedAt)},
        {"stopped_at", timeOrNull(record.stoppedAt)},
        {"profile_name", record.profile.name},
        {"profile", profile},
        {"held",
         {{"memory", record.held.limits.memory.has_value()},
          {"swap", record.held.includesSwap},
          {"cpus", record.held.limits.cpus.has_value()},
          {"processes", record.held.limits.processes.has_value()}}},
        {"control_groups", record.controlGroups},
        {"service_workspace", record.isServiceWorkspace},
        {"project", record.project},
        {"provided", provided},
    };
    SP_TRY(savePrivateFile(file("sandbox.json"), toJsonText(document, 2) + "\n"));
    utimensat(AT_FDCWD, m_folder.c_str(), nullptr, 0);
    return {};
}

Result<Descriptor> SandboxFolder::lock(const Call &call) const
{
    return lockFile(file("lock"), call.within(30s));
}

Result<InitConnection> SandboxFolder::connect() const
{
    const Descriptor folder = SP_TRY(openFolder(m_folder));
    const sockaddr_un address = controlAddress(folder);
    Descriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (::connect(socket.get(), reinterpret_cast<const sockaddr *>(&address), sizeof(address)) != 0) {
        if (errno == ECONNREFUSED || errno == ENOENT)
            return fail(ErrorKind::Conflict, name() + " is stopped.", {}, "Start it first.");
        return failSystem("Could not reach " + name(), errno);
    }

    ucred peer{};
    socklen_t size = sizeof(peer);
    getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return InitConnection{std::move(socket), peer.pid};
}

Result<Descriptor> SandboxFolder::bindSocket() const
{
    const Descriptor folder = SP_TRY(openFolder(m_folder));
    const sockaddr_un address = controlAddress(folder);
    unlink(address.sun_path);
    Descriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    if (bind(socket.get(), reinterpret_cast<const sockaddr *>(&address), sizeof(address)) != 0)
        return failSystem("Could not make the control socket of " + name(), errno);
    return socket;
}

} // namespace sandpiper::local
