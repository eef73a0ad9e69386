#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace sandpiper {

/// The fields of /proc/PID/stat that Sandpiper uses.
struct ProcStat
{
    int id = 0;
    int parent = 0;
    std::string name;
    bool hasEnded = false; ///< It is only waiting for its parent to notice.
    std::chrono::milliseconds cpuTime{};
    std::chrono::milliseconds childrenCpuTime{}; ///< Of those that it has reaped.
    std::uint64_t startedAt = 0;
    std::uint64_t residentPages = 0;

    [[nodiscard]] static std::optional<ProcStat> parse(std::string_view line);
};

} // namespace sandpiper
