#pragma once

#include "core/backends/common/host_context.h"
#include "core/model/hosts/host.h"

namespace sandpiper::sandboxd {

[[nodiscard]] HostKind sandboxdHostKind();
[[nodiscard]] Result<std::unique_ptr<Host>> makeSandboxdHost(const HostConfig &config, const HostContext &context);

} // namespace sandpiper::sandboxd
