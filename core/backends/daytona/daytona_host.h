#pragma once

#include "core/backends/host_context.h"
#include "core/model/host.h"

namespace sandpiper {

[[nodiscard]] HostKind daytonaHostKind();
[[nodiscard]] Result<std::unique_ptr<Host>> makeDaytonaHost(const HostConfig &config, const HostContext &context);

} // namespace sandpiper
