#pragma once

#include "core/assurance/subject.h"

/// Checks what a sandbox is and what access it has been given.
namespace sandpiper::checks {

[[nodiscard]] Verdict ownProcesses(const Subject &subject);
[[nodiscard]] Verdict notRoot(const Subject &subject);
[[nodiscard]] Verdict readOnlyRoot(const Subject &subject);
[[nodiscard]] Verdict declaredMountsOnly(const Subject &subject);
[[nodiscard]] Verdict noEngineSocket(const Subject &subject);
[[nodiscard]] Verdict noCapabilities(const Subject &subject);
[[nodiscard]] Verdict noNewPrivileges(const Subject &subject);
[[nodiscard]] Verdict cleanHome(const Subject &subject);
[[nodiscard]] Verdict noSecrets(const Subject &subject);

} // namespace sandpiper::checks
