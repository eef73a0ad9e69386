#pragma once

#include "core/backends/common/host_context.h"
#include "core/model/hosts/host.h"

namespace sandpiper::ssh_host {

/// Describes the kind of host that ssh reaches. Its sessions are the machine itself, the workspaces in one of its
/// folders, and its engine's containers.
[[nodiscard]] HostKind sshHostKind();
[[nodiscard]] Result<std::unique_ptr<Host>> makeSshHost(const HostConfig &config, const HostContext &context);

} // namespace sandpiper::ssh_host
