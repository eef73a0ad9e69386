#pragma once

#include "core/assurance/finding.h"
#include "core/gate/session_handle.h"

namespace sandpiper {

constexpr size_t propertyCount = 24;

/// Measures whether a sandbox is contained, whether or not it is running. Probes run in a probe sandbox that is made
/// for them, so on a read-only host only what can be seen from outside is checked. The call's progress counts the
/// properties.
[[nodiscard]] Result<std::vector<Finding>> verify(SessionHandle &session, const Call &call);

} // namespace sandpiper
