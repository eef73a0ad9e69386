#pragma once

#include "core/backends/common/host_context.h"
#include "core/model/hosts/host.h"

namespace sandpiper::local {

/// Makes the host for bubblewrap sandboxes on this computer. There is no daemon: each sandbox is a folder of ours and,
/// while it runs, a socket.
[[nodiscard]] std::unique_ptr<Host> makeLocalHost(const HostContext &context);

} // namespace sandpiper::local
