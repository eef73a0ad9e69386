#pragma once

#include "core/base/result.h"

namespace sandpiper {

/// One thing that keeps a host from being used, or from holding a sandbox as a profile asks.
struct Diagnosis
{
    enum Kind {
        NotInstalled,
        NotRunning,
        NotPermitted,
        WrongEngineMode,
        MemoryNotEnforceable,
        ImageMissing,
        ImageNotPinned,
        NoSandboxPossible,
        PolicyDrift,
        Other,
    };

    Kind kind = Other;
    Error problem; ///< Its remedy names only what can be done on this machine.

    /// Returns the name used in JSON, such as "not-installed".
    [[nodiscard]] std::string_view name() const
    {
        constexpr std::array names = {
            "not-installed", "not-running",      "not-permitted",       "wrong-engine-mode", "memory-not-enforceable",
            "image-missing", "image-not-pinned", "no-sandbox-possible", "policy-drift",      "other"};
        return names.at(kind);
    }
};

} // namespace sandpiper
