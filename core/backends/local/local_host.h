#pragma once

#include "core/backends/common/host_context.h"
#include "core/model/hosts/host.h"

namespace sandpiper::local {

/// Bubblewrap sandboxes on this computer. There is no daemon: each is a folder of ours and, while it runs, a socket.
[[nodiscard]] std::unique_ptr<Host> makeLocalHost(const HostContext &context);

} // namespace sandpiper::local
