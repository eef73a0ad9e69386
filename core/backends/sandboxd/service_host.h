#pragma once

#include "core/backends/host_context.h"
#include "core/model/host.h"

namespace sandpiper {

[[nodiscard]] HostKind serviceHostKind();
[[nodiscard]] Result<std::unique_ptr<Host>> makeServiceHost(const HostConfig &config, const HostContext &context);

} // namespace sandpiper
