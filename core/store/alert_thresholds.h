#pragma once

#include "core/base/call.h"
#include "core/base/units.h"

#include <array>
#include <optional>
#include <span>
#include <vector>

namespace sandpiper {

/// When alerts are raised for a session.
struct AlertThresholds
{
    double cpuPercent = 90; ///< 100 is one core.
    Milliseconds cpuFor = 10min;
    std::uint64_t diskGrowth = gibibyte; ///< Within an hour.
    Milliseconds approvalWait = 2min;
};

/// The thresholds that are set for every session, or for those of a host, a tenant, or a tenant on one host.
struct ThresholdRule
{
    /// The names of the thresholds in preferences.json and on the command line.
    static constexpr std::array<std::string_view, 4> keys = {"cpu", "cpu_for", "disk_growth", "approval_wait"};

    std::string host;
    std::string tenant;
    std::optional<double> cpuPercent;
    std::optional<Milliseconds> cpuFor;
    std::optional<std::uint64_t> diskGrowth;
    std::optional<Milliseconds> approvalWait;

    /// Sets one of `keys` from text as people write it. Empty text unsets it.
    [[nodiscard]] Result<void> set(std::string_view key, std::string_view text);
    /// Returns one of `keys` as set() reads it.
    [[nodiscard]] std::string text(std::string_view key) const;
    [[nodiscard]] bool isEmpty() const { return !cpuPercent && !cpuFor && !diskGrowth && !approvalWait; }
    [[nodiscard]] static ThresholdRule of(const AlertThresholds &thresholds);

    bool operator==(const ThresholdRule &) const = default;
};

/// Each threshold comes from the narrowest rule that sets it. A tenant's is narrower than a host's.
[[nodiscard]] AlertThresholds thresholdsFor(std::span<const ThresholdRule> rules, const std::string &host,
                                            const std::string &tenant);
/// Returns the rule for exactly this host and tenant, which is empty if there is none.
[[nodiscard]] ThresholdRule ruleFor(std::span<const ThresholdRule> rules, const std::string &host,
                                    const std::string &tenant);
/// Replaces the rule with the same host and tenant, or adds one. An empty rule is removed.
void putRule(std::vector<ThresholdRule> &rules, ThresholdRule rule);

} // namespace sandpiper
