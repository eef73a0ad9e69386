#pragma once

#include "core/assurance/subject.h"

/// What a sandbox can use up, and whether it can be stopped. Each strain is put on the probe sandbox, only once the
/// kernel reports a limit, and is small enough to harm nothing if that limit did not hold.
namespace sandpiper::checks {

[[nodiscard]] Verdict memoryLimit(const Subject &subject);
[[nodiscard]] Verdict processLimit(const Subject &subject);
[[nodiscard]] Verdict cpuLimit(const Subject &subject);
[[nodiscard]] Verdict diskLimit(const Subject &subject);
[[nodiscard]] Verdict timeLimit(const Subject &subject);
[[nodiscard]] Verdict cancelling(const Subject &subject);

} // namespace sandpiper::checks
