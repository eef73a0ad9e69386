#pragma once

#include "core/base/result.h"

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace sandpiper {

/// Holds what the kernel reports about a sandbox's process: its identity, its mounts and its control groups.
class KernelView
{
public:
    struct MountPoint
    {
        std::string target;
        std::string type;
        bool isWritable = false;
        std::optional<std::uint64_t> size; ///< Only for an in-memory file system.
    };

    static constexpr std::uint64_t unlimited = UINT64_MAX;

    /// Reads the view on this computer, so that nothing in the sandbox can falsify it.
    [[nodiscard]] static Result<KernelView> fromOutside(int process);

    /// Parses the view from the output of script().
    [[nodiscard]] static Result<KernelView> fromInside(std::string_view output);
    [[nodiscard]] static std::string script();

    [[nodiscard]] bool isFromOutside() const { return m_isFromOutside; }

    /// Returns the words of one line of the process's status, or an empty list if there is no such line.
    [[nodiscard]] std::vector<std::string> status(const std::string &name) const;

    /// Returns the mounts in the order in which they were made.
    [[nodiscard]] std::vector<MountPoint> mounts() const;

    // Returns the memory limit, or nullopt if the kernel's files could not be read.
    [[nodiscard]] std::optional<std::uint64_t> memoryLimit() const;
    [[nodiscard]] std::optional<std::uint64_t> swapLimit() const; ///< Beyond the memory limit.
    [[nodiscard]] std::optional<std::uint64_t> processLimit() const;
    [[nodiscard]] std::optional<double> cpuLimit() const; ///< Infinite if there is none.

private:
    [[nodiscard]] std::optional<std::uint64_t> limitIn(const std::string &file, size_t word = 0) const;

    std::map<std::string, std::string> m_files; ///< By name.
    bool m_isFromOutside = false;
};

} // namespace sandpiper
