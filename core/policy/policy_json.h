#pragma once

// Include this from source files only, like json.h.

#include "core/base/formats/json.h"
#include "core/policy/policy_fields.h"

namespace sandpiper {

/// In the service's own shape: the body of a change, and the contents of an overrides file.
[[nodiscard]] Json policyToJson(const PolicyValues &values);

/// A value as the service reports it. A size that cannot be read stays text.
[[nodiscard]] PolicyValue policyValueIn(JsonView reported, const PolicyField &field);

/// As Sandpiper stores it: a bare number, text or null.
[[nodiscard]] Json storedPolicyValue(const PolicyValue &value);

} // namespace sandpiper
