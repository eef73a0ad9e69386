#pragma once

#include "core/gate/host_handle.h"

namespace sandpiper {

enum class HostHealth { Connecting, Live, Offline };

struct HostStatus
{
    HostEntry entry;
    HostHealth health = HostHealth::Connecting;
    std::optional<Error> problem;
    std::optional<Timestamp> lastSeen; ///< While offline, if it was ever live.
    bool writable = true;
    std::optional<Capacity> capacity;
    std::string note;  ///< While live, what is unusual or missing.
    std::string drift; ///< How its policy differs from the intended one, if it does.
    bool isDriftKnown = false;
    std::optional<Timestamp> restartedAt;

    bool operator==(const HostStatus &) const = default;
};

} // namespace sandpiper
