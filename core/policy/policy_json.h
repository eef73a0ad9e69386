#pragma once

// Include this from source files only, like json.h.

#include "core/base/formats/json.h"
#include "core/policy/policy_fields.h"

namespace sandpiper {

/// Returns the values in the service's own JSON shape, as in the body of a change and in an overrides file.
[[nodiscard]] Json policyToJson(const PolicyValues &values);

/// Reads a value as the service reports it. A size that cannot be read stays text.
[[nodiscard]] PolicyValue policyValueIn(JsonView reported, const PolicyField &field);

/// Returns a value as Sandpiper stores it: a bare number, text or null.
[[nodiscard]] Json storedPolicyValue(const PolicyValue &value);

} // namespace sandpiper
