#pragma once

#include "core/model/sessions/session.h"
#include "core/store/database.h"
#include "core/store/journal.h"

namespace sandpiper {

struct UsageReading
{
    SessionInfo session;
    Timestamp at = now();
    Usage usage;
    std::optional<std::uint64_t> diskBytes;
};

/// What one session used in one step of time.
struct UsageStep
{
    Timestamp at;
    std::optional<double> cpuPercent;
    std::optional<std::uint64_t> peakMemoryBytes;
};

/// A step as it is stored. Its CPU time was used in the time `covered`, which ends within the step.
struct UsageRow
{
    Timestamp at;
    Milliseconds step = 0ms;
    Milliseconds covered = 0ms;
    std::optional<std::int64_t> cpuMicroseconds;
    std::optional<std::int64_t> memoryBytes;
};

enum class UsageGrouping { Session, Tenant, Host };

/// What a session, a tenant or a host used over a period. What was never measured is unset.
struct UsageTotal
{
    std::string host; ///< Empty for a tenant.
    std::string name;
    std::string tenant;
    std::optional<double> cpuSeconds;
    std::optional<std::uint64_t> peakMemoryBytes; ///< For several sessions, the most that they held at one time.
    std::optional<std::uint64_t> diskBytes;       ///< As last measured.
};

/// Each session's use of CPU, memory and disk over time. Several processes may measure one session: CPU time is worked
/// out from the stored counter, so none is counted twice.
class UsageHistory
{
public:
    /// The steps in which usage is added up once more, for UsageReport. They are part of the journal's format.
    static constexpr Milliseconds shortSumStep = 15min;
    static constexpr Milliseconds longSumStep = 6h;

    explicit UsageHistory(Journal &journal)
        : m_journal(journal)
    {}

    [[nodiscard]] Result<void> record(std::span<const UsageReading> readings) const;
    /// Joins old steps into longer ones, and deletes the oldest.
    [[nodiscard]] Result<void> thin(Timestamp at) const;

    /// Returns a session's steps, oldest first. They are joined so that there are at most about `maxSteps`.
    [[nodiscard]] Result<std::vector<UsageStep>> stepsOf(const SessionKey &session, Timestamp from, Timestamp to,
                                                         int maxSteps) const;
    /// Returns the totals, by CPU time and then by name. An empty host means all hosts.
    [[nodiscard]] Result<std::vector<UsageTotal>> totals(const std::string &host, Timestamp since,
                                                         UsageGrouping grouping) const;

    // These take sessions by their numbers, and need a transaction around them.

    [[nodiscard]] static Result<std::vector<UsageRow>> rowsOf(Database &database, std::int64_t session, Timestamp after,
                                                              Timestamp until, int limit = -1);
    /// Stores the team recorder's steps, oldest first, in place of what was measured here meanwhile. It skips those
    /// that it has been given before.
    [[nodiscard]] static Result<void> storeFetched(Database &database, std::int64_t session,
                                                   std::span<const UsageRow> rows);
    [[nodiscard]] static Result<void> storeDisk(Database &database, std::int64_t session, Timestamp at,
                                                std::uint64_t bytes);
    /// Gives one session's usage to another.
    [[nodiscard]] static Result<void> transfer(Database &database, std::int64_t from, std::int64_t to);

private:
    Journal &m_journal;
};

} // namespace sandpiper
