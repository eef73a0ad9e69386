#pragma once

#include "core/store/usage_history.h"

namespace sandpiper {

enum class UsagePeriod { Hour, Day, Month };

/// What a session, a tenant or a host used in one step of time. What was not measured is unset.
struct UsageSample
{
    std::optional<double> cpuPercent;  ///< The mean. 100 is one core.
    std::optional<double> memoryBytes; ///< The mean.
    std::optional<double> diskBytes;   ///< At the end of the step.
};

struct UsageSeries
{
    std::string host;      ///< Empty for a tenant.
    std::string sessionId; ///< Empty unless it is one session's.
    std::string name;
    std::string tenant;
    int sessions = 0;
    std::optional<double> cpuSeconds;
    std::optional<std::uint64_t> peakMemoryBytes; ///< The most that any one of its sessions held.
    std::optional<std::uint64_t> diskBytes;       ///< Now, in the sessions that are still there.
    std::vector<UsageSample> samples;             ///< One for each step of the report.
};

/// The agents' usage in a period that ends now, in equal steps. It reads sums that are kept up to date as usage is
/// recorded, so a month takes no longer than a day.
struct UsageReport
{
    Timestamp from;
    Milliseconds step{};
    size_t steps = 0;
    std::vector<UsageSeries> series; ///< By CPU time, the highest first.

    /// An empty `host` means all hosts.
    [[nodiscard]] static Result<UsageReport> read(Journal &journal, UsagePeriod period, UsageGrouping grouping,
                                                  const std::string &host = {}, Timestamp until = now());

    /// Returns a line for each series and step in which something was measured.
    [[nodiscard]] std::string asCsv() const;
};

} // namespace sandpiper
