#pragma once

#include "core/assurance/subject.h"

/// Checks what a sandbox can reach. Every probe targets a Listener.
namespace sandpiper::checks {

[[nodiscard]] Verdict noNetwork(const Subject &subject);
[[nodiscard]] Verdict allowlistHolds(const Subject &subject);

} // namespace sandpiper::checks
