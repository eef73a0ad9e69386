#pragma once

#include "core/backends/host_context.h"
#include "core/model/host.h"

namespace sandpiper {

/// A machine that ssh reaches: itself, the workspaces in one of its folders, and its engine's containers.
[[nodiscard]] HostKind sshHostKind();
[[nodiscard]] Result<std::unique_ptr<Host>> makeSshHost(const HostConfig &config, const HostContext &context);

} // namespace sandpiper
