#pragma once

#include "core/base/result.h"

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace sandpiper {

/// What the kernel says of a sandbox's process: its identity, its mounts and its control groups.
class KernelView
{
public:
    struct MountPoint
    {
        std::string target;
        std::string type;
        bool isWritable = false;
        std::optional<std::uint64_t> size; ///< For one in memory.
    };

    static constexpr std::uint64_t unlimited = UINT64_MAX;

    /// Read on this computer, so that nothing in the sandbox has a say.
    [[nodiscard]] static Result<KernelView> fromOutside(int process);

    /// From the output of script().
    [[nodiscard]] static Result<KernelView> fromInside(std::string_view output);
    [[nodiscard]] static std::string script();

    [[nodiscard]] bool isFromOutside() const { return m_isFromOutside; }

    /// The words of a line of its status. Empty if there is no such line.
    [[nodiscard]] std::vector<std::string> status(const std::string &name) const;

    /// In the order in which they were mounted.
    [[nodiscard]] std::vector<MountPoint> mounts() const;

    // Nothing if the kernel's files could not be read.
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
