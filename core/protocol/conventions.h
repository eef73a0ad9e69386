#pragma once

#include "core/base/result.h"
#include <vector>

namespace sandpiper {

/// Ids and tenants have one rule. `what` is "id" or "tenant".
[[nodiscard]] Result<void> checkServiceName(std::string_view name, const std::string &what);

/// A command as the service logs it, which is as Python's shlex joins it. A POSIX shell reads it back.
[[nodiscard]] std::string loggedCommand(const std::vector<std::string> &argv);

} // namespace sandpiper
