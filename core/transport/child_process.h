#pragma once

#include "core/base/result.h"

#include <vector>

namespace sandpiper {

/// Runs a program that returns at once, such as one that detaches another, and waits for it.
/// It gets a session of its own, no environment, / as its folder and default signals. Its descriptor n is
/// `descriptors[n]`, with -1 for /dev/null, and it inherits no other.
[[nodiscard]] Result<void> runInOwnSession(std::vector<std::string> argv, const std::vector<int> &descriptors);

} // namespace sandpiper
