#include "core/fleet/session_row.h"

#include <algorithm>

namespace sandpiper {

std::optional<Milliseconds> SessionRow::idleTime(Timestamp at) const
{
    const bool running = info.state == SessionState::Running;
    if (staleSince || (running && !info.blindSpot.empty()))
        return std::nullopt;
    if (running && lastCommand && lastCommand->phase == Phase::Running && lastCommand->at >= info.stateSince)
        return 0ms;

    std::optional<Timestamp> active = info.stateSince;
    if (lastCommand)
        active = std::max<std::optional<Timestamp>>(active, lastCommand->at + lastCommand->duration.value_or(0ms));
    return active ? std::optional(std::max(at - *active, 0ms)) : std::nullopt;
}

std::optional<double> SessionRow::memoryShare() const
{
    if (!usage || !usage->memoryBytes || !info.memoryLimit)
        return std::nullopt;
    return std::min(1.0, static_cast<double>(*usage->memoryBytes) / static_cast<double>(*info.memoryLimit));
}

bool SessionRow::isNearMemoryLimit() const
{
    return memoryShare() >= 0.85;
}

std::string SessionRow::concern() const
{
    constexpr int aborted = 134;
    constexpr int segmentationFault = 139;
    if (info.outOfMemory)
        return "out of memory";
    if (info.exitCode == aborted || info.exitCode == segmentationFault)
        return "crashed";
    return isNearMemoryLimit() ? "near limit" : "";
}

} // namespace sandpiper
