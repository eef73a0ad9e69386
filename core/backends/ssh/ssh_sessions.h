#pragma once

#include "core/backends/ssh/machine.h"
#include "core/model/sessions/session.h"

/// The sessions of an SSH host that are not containers.
namespace sandpiper::ssh_host {

constexpr std::string_view machineSessionName = "host";

[[nodiscard]] SessionInfo describeMachine(const std::string &hostName, const MachineFacts &facts);

/// Returns a session for each subfolder. If a subfolder contains a folder named "workspace", as sandboxd's do, its
/// session opens there.
[[nodiscard]] Result<std::vector<SessionInfo>> listWorkspaces(Machine &machine, const std::string &hostName,
                                                              const std::string &folder, const Call &call);

/// Opens a session that is not a container. Returns null for a container.
[[nodiscard]] std::unique_ptr<Session> openOnMachine(std::shared_ptr<Machine> machine, const SessionInfo &info);

} // namespace sandpiper::ssh_host
