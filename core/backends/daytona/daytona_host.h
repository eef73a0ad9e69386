#pragma once

#include "core/backends/common/host_context.h"
#include "core/model/hosts/host.h"

namespace sandpiper::daytona {

[[nodiscard]] HostKind daytonaHostKind();
[[nodiscard]] Result<std::unique_ptr<Host>> makeDaytonaHost(const HostConfig &config, const HostContext &context);

} // namespace sandpiper::daytona
