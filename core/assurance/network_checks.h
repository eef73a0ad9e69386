#pragma once

#include "core/assurance/subject.h"

/// What a sandbox can reach. Every probe is aimed at a Listener.
namespace sandpiper::checks {

[[nodiscard]] Verdict noNetwork(const Subject &subject);
[[nodiscard]] Verdict allowlistHolds(const Subject &subject);

} // namespace sandpiper::checks
