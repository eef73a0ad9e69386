#pragma once

#include "core/backends/ssh/machine.h"
#include "core/model/sessions/session.h"

/// The sessions of an SSH host that are not containers.
namespace sandpiper::ssh_host {

constexpr std::string_view machineSessionName = "host";

[[nodiscard]] SessionInfo describeMachine(const std::string &hostName, const MachineFacts &facts);

/// Each subfolder. One that has a folder named "workspace", as those of a sandboxd do, opens there.
[[nodiscard]] Result<std::vector<SessionInfo>> listWorkspaces(Machine &machine, const std::string &hostName,
                                                              const std::string &folder, const Call &call);

/// Null for a container.
[[nodiscard]] std::unique_ptr<Session> openOnMachine(std::shared_ptr<Machine> machine, const SessionInfo &info);

} // namespace sandpiper::ssh_host
