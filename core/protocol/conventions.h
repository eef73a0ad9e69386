#pragma once

#include "core/base/result.h"

#include <vector>

namespace sandpiper {

/// Checks an id or a tenant, which follow the same rule. `what` is "id" or "tenant".
[[nodiscard]] Result<void> checkServiceName(std::string_view name, const std::string &what);

/// Formats a command as the service logs it, with the quoting of Python's shlex. A POSIX shell can read it back.
[[nodiscard]] std::string loggedCommand(const std::vector<std::string> &argv);

} // namespace sandpiper
