#pragma once

#include <string>

namespace sandpiper {

/// One way in which a sandbox's settings let it reach, or take, more than its work needs.
struct Exposure
{
    /// Worst first.
    enum Kind {
        Privileged,
        EngineSocket,
        HostProcesses,
        HostNetwork,
        SensitiveMount,
        PowerfulCapabilities,
        Unconfined,
        Root,
        Capabilities,
        GainsPrivileges,
        NoMemoryLimit,
        SwapBeyondLimit,
        NoProcessLimit,
        OpenNetwork,
        PrivateAddresses,
        ClusterToken,
        NoSelinux,
        Gpus,
    };

    Kind kind = Privileged;
    std::string detail; ///< The path, the capabilities or the filter that is meant. Untrusted.

    /// Returns whether it gives a way out to the host, as opposed to making one easier to find or more harmful.
    [[nodiscard]] bool isDangerous() const { return kind < Root; }

    /// Returns the name used in JSON, such as "engine-socket".
    [[nodiscard]] std::string_view name() const;

    /// Returns a title of two or three words, such as "Engine socket".
    [[nodiscard]] std::string_view title() const;

    /// Returns a sentence that explains the exposure.
    [[nodiscard]] std::string explanation() const;

    auto operator<=>(const Exposure &) const = default;
};

} // namespace sandpiper
