#pragma once

#include "core/model/hosts/policy.h"

/// The file that SANDBOXD_POLICY_OVERRIDES names. It is the service's format, which allows no version of ours in it.
namespace sandpiper {

/// Reads the file, accepting values in the service's notation and in the form's: "2 GiB", "1h", "no limit".
[[nodiscard]] Result<PolicyValues> readOverridesFile(const std::string &file);
/// Does the same for bytes that have been read already. `file` names them in errors.
[[nodiscard]] Result<PolicyValues> parseOverrides(const std::string &bytes, const std::string &file);

/// Replaces the file all at once. Others may read it, because the service usually runs as another user.
[[nodiscard]] Result<void> writeOverridesFile(const std::string &file, const PolicyValues &values);

} // namespace sandpiper
