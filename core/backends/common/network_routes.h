#pragma once

#include "core/base/result.h"

namespace sandpiper {

/// Measures whether a sandbox can reach anything, by the routes that the kernel has for it.

/// Returns /proc/net/route and /proc/net/ipv6_route as a process of this computer sees them.
[[nodiscard]] Result<std::string> routesOfProcess(int process);
/// Returns a sentence on where the routes lead, or fails if that is not as expected.
[[nodiscard]] Result<std::string> confirmRoutes(const Result<std::string> &tables, bool expectsNone);

} // namespace sandpiper
