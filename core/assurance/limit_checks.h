#pragma once

#include "core/assurance/subject.h"

/// Checks a sandbox's resource limits, and whether it can be stopped. Each stress test runs in the probe sandbox, only
/// if the kernel reports a limit, and is small enough to do no harm if that limit fails.
namespace sandpiper::checks {

[[nodiscard]] Verdict memoryLimit(const Subject &subject);
[[nodiscard]] Verdict processLimit(const Subject &subject);
[[nodiscard]] Verdict cpuLimit(const Subject &subject);
[[nodiscard]] Verdict diskLimit(const Subject &subject);
[[nodiscard]] Verdict timeLimit(const Subject &subject);
[[nodiscard]] Verdict cancelling(const Subject &subject);

} // namespace sandpiper::checks
