#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sandpiper {

struct Process
{
    std::string id;
    std::string user;
    std::string command;
    std::string parent;
    std::string startedAt; ///< In the kernel's own unit. With the id, it tells the process from a later one.
    std::optional<std::uint64_t> memoryBytes;
    std::optional<std::chrono::milliseconds> cpuTime;
    std::optional<double> cpuPercent; ///< 100 is one core. See withCpuRates().
    int depth = 0;                    ///< See inTreeOrder().

    [[nodiscard]] bool isSameAs(const Process &other) const { return id == other.id && startedAt == other.startedAt; }
};

/// A sandbox's processes at one moment.
struct ProcessList
{
    std::vector<Process> processes;
    std::chrono::steady_clock::time_point listedAt = std::chrono::steady_clock::now();
};

/// Returns `current`, with each process's use of CPU since `earlier` filled in.
[[nodiscard]] ProcessList withCpuRates(ProcessList current, const ProcessList &earlier);
/// Returns the processes with each followed by those that it started, and sets their depths.
[[nodiscard]] std::vector<Process> inTreeOrder(std::vector<Process> processes);

} // namespace sandpiper
