#pragma once

#include "core/model/alert.h"
#include "core/store/journal.h"

namespace sandpiper {

/// What happened on some hosts since a moment, from the journal alone. The hosts that only the team's recorder
/// watches are always among them. It leaves out containers that are no agent's.
struct PeriodSummary
{
    struct Session
    {
        SessionKey key;
        std::string name;
        std::string tenant;
        std::int64_t commands = 0;
        std::int64_t failedCommands = 0;
        std::optional<double> cpuSeconds;
        std::optional<std::uint64_t> diskBytes;
        std::string failure; ///< The cause of its latest failure, such as "out of memory", if it had one.
        Timestamp failedAt;
    };
    struct Tenant
    {
        std::string name;
        size_t sessions = 0;
        std::optional<double> cpuSeconds;
        std::optional<double> cpuShare; ///< Of all that was measured, from 0 to 1.
        std::optional<std::uint64_t> diskBytes;
    };

    Timestamp since;
    std::vector<Session> sessions;     ///< Those that did anything, the busiest first.
    std::vector<Session> failures;     ///< Those of them that failed, newest first.
    std::vector<Tenant> tenants;       ///< The heaviest first.
    std::vector<ActivityEvent> policy; ///< Changes, drift and restarts, newest first.
    std::vector<ActivityEvent> gaps;   ///< Newest first, with one for each host that nobody watches now.
    std::vector<Alert> alerts;         ///< Those that were open at any time, newest first.

    [[nodiscard]] static Result<PeriodSummary> read(Journal &journal, std::vector<std::string> hosts, Timestamp since);

    [[nodiscard]] std::int64_t commands() const;
    /// Returns the causes of the failures, the commonest first: "2 out of memory, 1 crashed".
    [[nodiscard]] std::string causes() const;
};

} // namespace sandpiper
