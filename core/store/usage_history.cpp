#include "core/store/usage_history.h"

#include "core/store/journal_rows.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/format.h>

namespace sandpiper {

namespace {

struct UsageTier
{
    Milliseconds step;
    Milliseconds keptFor;
};

constexpr std::array<UsageTier, 3> usageTiers = {{{2s, 24h}, {5min, 30 * 24h}, {1h, 400 * 24h}}};

/// After a longer pause in the measuring, nobody knows when the CPU time was used.
constexpr Milliseconds maxUsagePause = 10min;

const std::string joinsUsage = " ON CONFLICT DO UPDATE SET covered = covered + excluded.covered, "
                               "cpu = coalesce(cpu + excluded.cpu, cpu, excluded.cpu), "
                               "memory = coalesce(max(memory, excluded.memory), memory, excluded.memory)";
const std::string joinsSums =
    joinsUsage + ", memory_time = coalesce(memory_time + excluded.memory_time, memory_time, excluded.memory_time)";

struct CpuShare
{
    std::optional<std::int64_t> microseconds;
    Milliseconds covered = 0ms;
};

/// Returns the CPU time that is new since the session's last reading, and moves its counter on.
Result<CpuShare> takeCpuShare(Database &database, std::int64_t session, const UsageReading &reading)
{
    const Usage &usage = reading.usage;
    if (!usage.cpuTime && !usage.cpuPercent)
        return CpuShare();

    std::optional<std::int64_t> startedAt;
    std::optional<Timestamp> measuredAt;
    std::int64_t counter = 0;
    SP_TRY(database.run("SELECT started_at, measured_at, cpu FROM sessions WHERE id = ?1 AND measured_at IS NOT NULL",
                        {session}, [&](const SqlRow &row) {
                            startedAt = row.integer(0);
                            measuredAt = fromEpochMilliseconds(row.integer(1).value_or(0));
                            counter = row.integer(2).value_or(0);
                        }));

    // A host with a clock of its own gives a slightly different start each time.
    const std::optional<Timestamp> start = reading.session.stateSince;
    if (start && (!startedAt || (epochMilliseconds(*start) - *startedAt > 1000 && start > measuredAt))) {
        measuredAt = start;
        counter = 0;
    }
    const std::int64_t total = usage.cpuTime ? std::max<std::int64_t>(*usage.cpuTime / 1us, counter) : counter;
    SP_TRY(database.run(
        "UPDATE sessions SET started_at = ?2, measured_at = max(?3, coalesce(measured_at, 0)), cpu = ?4 WHERE id = ?1",
        {session, start ? epochMilliseconds(*start) : startedAt, epochMilliseconds(reading.at), total}));

    if (!measuredAt || reading.at - *measuredAt > maxUsagePause)
        return CpuShare();
    const Milliseconds covered = std::max(reading.at - *measuredAt, 0ms);
    const double byRate = usage.cpuPercent.value_or(0) * 10 * static_cast<double>(covered.count());
    return CpuShare{usage.cpuTime ? total - counter : static_cast<std::int64_t>(byRate), covered};
}

/// Adds a row to the sums, or with a `sign` of -1 takes it out of them. A peak of memory stays.
Result<void> addToSums(Database &database, std::int64_t session, const UsageRow &row, int sign)
{
    for (const Milliseconds step : {UsageHistory::shortSumStep, UsageHistory::longSumStep})
        SP_TRY(database.run(
            "INSERT INTO usage_sums VALUES (?3, ?2 / ?3 * ?3, ?1, ?7 * ?4, ?7 * ?5, ?6, ?7 * (?6 / 1024 * ?4 / 1000))"
                + joinsSums,
            {session, epochMilliseconds(row.at), step.count(), row.covered.count(), row.cpuMicroseconds,
             row.memoryBytes, sign}));
    return {};
}

Result<void> addRow(Database &database, std::int64_t session, const UsageRow &row)
{
    SP_TRY(database.run("INSERT INTO usage VALUES (?1, ?2 / ?3 * ?3, ?3, ?4, ?5, ?6)" + joinsUsage,
                        {session, epochMilliseconds(row.at), row.step.count(), row.covered.count(), row.cpuMicroseconds,
                         row.memoryBytes}));
    return addToSums(database, session, row, 1);
}

Result<void> removeRow(Database &database, std::int64_t session, const UsageRow &row)
{
    SP_TRY(database.run("DELETE FROM usage WHERE session = ?1 AND at = ?2 AND step = ?3",
                        {session, epochMilliseconds(row.at), row.step.count()}));
    return addToSums(database, session, row, -1);
}

/// Returns a row of ours without the share of its time that the team's record has too.
UsageRow withoutTimeBefore(UsageRow row, std::optional<Timestamp> fetchedAt)
{
    if (!fetchedAt || row.covered == 0ms || row.at - *fetchedAt >= row.covered)
        return row;
    const Milliseconds rest = std::max(row.at - *fetchedAt, 0ms);
    if (row.cpuMicroseconds)
        *row.cpuMicroseconds = *row.cpuMicroseconds / row.covered.count() * rest.count();
    row.covered = rest;
    return row;
}

Result<std::optional<Timestamp>> lastFetched(Database &database, std::int64_t session)
{
    std::optional<Timestamp> at;
    SP_TRY(database.run("SELECT fetched_at FROM sessions WHERE id = ?1", {session},
                        [&at](const SqlRow &row) { at = row.time(0); }));
    return at;
}

Result<void> storeUsage(Database &database, std::int64_t session, const UsageReading &reading)
{
    const CpuShare cpu = SP_TRY(takeCpuShare(database, session, reading));
    const UsageRow row{reading.at, usageTiers.front().step, cpu.covered, cpu.microseconds, reading.usage.memoryBytes};
    return addRow(database, session, withoutTimeBefore(row, SP_TRY(lastFetched(database, session))));
}

Result<void> thinSumsAndDisk(Database &database, Timestamp at)
{
    const std::int64_t oldest = epochMilliseconds(at - usageTiers.back().keptFor);
    const std::string oldSums = "DELETE FROM usage_sums WHERE step = ?1 AND at < ?2";
    SP_TRY(database.run(oldSums, {UsageHistory::shortSumStep.count(), epochMilliseconds(at - 48h)}));
    SP_TRY(database.run(oldSums, {UsageHistory::longSumStep.count(), oldest}));
    SP_TRY(database.run("DELETE FROM disk WHERE session IN (SELECT id FROM sessions WHERE disk_at < ?1)", {oldest}));
    SP_TRY(database.run("UPDATE sessions SET disk = NULL, disk_at = NULL WHERE disk_at < ?1", {oldest}));
    // A size holds until the next, so the last one of each step stays.
    return database.run(
        "DELETE FROM disk WHERE at < ?1 AND EXISTS (SELECT 1 FROM disk AS later WHERE later.session = disk.session "
        "AND later.at > disk.at AND later.at < max((disk.at / ?2 + 1) * ?2, ?3))",
        {epochMilliseconds(at - 25h), UsageHistory::longSumStep.count(), oldest});
}

} // namespace

Result<void> UsageHistory::record(std::span<const UsageReading> readings) const
{
    return m_journal.write([&](Database &database) -> Result<void> {
        for (const UsageReading &reading : readings) {
            const std::int64_t session = SP_TRY(journal_rows::storeOwner(database, reading.session));
            if (reading.usage.cpuTime || reading.usage.cpuPercent || reading.usage.memoryBytes)
                SP_TRY(storeUsage(database, session, reading));
            if (reading.diskBytes)
                SP_TRY(storeDisk(database, session, reading.at, *reading.diskBytes));
        }
        return {};
    });
}

Result<std::vector<UsageRow>> UsageHistory::rowsOf(Database &database, std::int64_t session, Timestamp after,
                                                   Timestamp until, int limit)
{
    std::vector<UsageRow> rows;
    SP_TRY(database.run("SELECT at, step, covered, cpu, memory FROM usage WHERE session = ?1 AND at > ?2 AND at <= ?3 "
                        "ORDER BY at, step LIMIT ?4",
                        {session, epochMilliseconds(after), epochMilliseconds(until), limit},
                        [&rows](const SqlRow &row) {
                            rows.push_back({row.time(0).value_or(Timestamp()), Milliseconds(row.integer(1).value_or(0)),
                                            Milliseconds(row.integer(2).value_or(0)), row.integer(3), row.integer(4)});
                        }));
    return rows;
}

Result<void> UsageHistory::storeFetched(Database &database, std::int64_t session, std::span<const UsageRow> rows)
{
    const Timestamp before = SP_TRY(lastFetched(database, session)).value_or(Timestamp());
    Timestamp last = before;
    for (const UsageRow &row : rows) {
        if (row.at <= before)
            continue;
        const Timestamp start = std::max(last, row.at - std::max(row.covered - row.step, 0ms) - 1ms);
        for (const UsageRow &ours : SP_TRY(rowsOf(database, session, start, row.at + row.step - 1ms)))
            SP_TRY(removeRow(database, session, ours));
        SP_TRY(addRow(database, session, row));
        last = std::max(last, row.at);
    }
    if (last == before)
        return {};
    for (const UsageRow &next : SP_TRY(rowsOf(database, session, last, last + maxUsagePause, 1))) {
        SP_TRY(removeRow(database, session, next));
        SP_TRY(addRow(database, session, withoutTimeBefore(next, last)));
    }
    return database.run("UPDATE sessions SET fetched_at = ?2 WHERE id = ?1", {session, epochMilliseconds(last)});
}

Result<void> UsageHistory::storeDisk(Database &database, std::int64_t session, Timestamp at, std::uint64_t bytes)
{
    const std::vector<SqlValue> values = {session, epochMilliseconds(at), bytes};
    SP_TRY(database.run("INSERT OR REPLACE INTO disk SELECT ?1, ?2, ?3 WHERE ?3 IS NOT "
                        "(SELECT bytes FROM disk WHERE session = ?1 AND at <= ?2 ORDER BY at DESC LIMIT 1)",
                        values));
    return database.run(
        fmt::format("UPDATE sessions SET disk_at = ?2, disk = ?3, {} WHERE id = ?1 AND coalesce(disk_at, 0) <= ?2",
                    journal_rows::touchesFigures),
        values);
}

Result<void> UsageHistory::transfer(Database &database, std::int64_t from, std::int64_t to)
{
    // The counter goes too, or the CPU time that it has counted would be counted again.
    SP_TRY(database.run(
        "UPDATE sessions SET (started_at, measured_at, cpu) = (part.started_at, part.measured_at, part.cpu) "
        "FROM sessions AS part WHERE sessions.id = ?2 AND part.id = ?1 AND part.measured_at > "
        "coalesce(sessions.measured_at, 0)",
        {from, to}));
    SP_TRY(database.run(
        "UPDATE sessions SET fetched_at = (SELECT max(fetched_at) FROM sessions WHERE id IN (?1, ?2)) WHERE id = ?2",
        {from, to}));
    SP_TRY(database.run(
        fmt::format("UPDATE sessions SET disk = NULL, disk_at = NULL, {} WHERE id = ?1", journal_rows::touchesFigures),
        {from}));
    SP_TRY(database.run("DELETE FROM disk WHERE session = ?1", {from}));
    if (!SP_TRY(database.integer("SELECT 1 FROM usage WHERE session = ?1 LIMIT 1", {from})))
        return {};

    SP_TRY(database.run("INSERT INTO usage SELECT ?2, at, step, covered, cpu, memory FROM usage WHERE session = ?1"
                            + joinsUsage,
                        {from, to}));
    SP_TRY(database.run("INSERT INTO usage_sums SELECT step, at, ?2, covered, cpu, memory, memory_time FROM usage_sums "
                        "WHERE session = ?1"
                            + joinsSums,
                        {from, to}));
    SP_TRY(database.run("DELETE FROM usage WHERE session = ?1", {from}));
    return database.run("DELETE FROM usage_sums WHERE session = ?1", {from});
}

Result<void> UsageHistory::thin(Timestamp at) const
{
    return m_journal.write([at](Database &database) -> Result<void> {
        for (size_t tier = 0; tier < usageTiers.size(); ++tier) {
            const std::int64_t step = usageTiers.at(tier).step.count();
            const std::int64_t before = epochMilliseconds(at - usageTiers.at(tier).keptFor);
            if (tier + 1 < usageTiers.size())
                SP_TRY(database.run("INSERT INTO usage SELECT session, at / ?3 * ?3, ?3, covered, cpu, memory FROM "
                                    "usage WHERE step = ?1 AND at < ?2 ORDER BY session, at"
                                        + joinsUsage,
                                    {step, before, usageTiers.at(tier + 1).step.count()}));
            SP_TRY(database.run("DELETE FROM usage WHERE step = ?1 AND at < ?2", {step, before}));
        }
        return thinSumsAndDisk(database, at);
    });
}

Result<std::vector<UsageStep>> UsageHistory::stepsOf(const SessionKey &session, Timestamp from, Timestamp to,
                                                     int maxSteps) const
{
    std::vector<UsageStep> steps;
    const auto take = [&steps](const SqlRow &row) {
        const std::optional<std::int64_t> permille = row.integer(1);
        steps.push_back({fromEpochMilliseconds(row.integer(0).value_or(0)),
                         permille ? std::optional(static_cast<double>(*permille) / 10) : std::nullopt, row.integer(2)});
    };
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        return database.run(
            "SELECT max(at), sum(cpu) / sum(covered), max(memory) FROM usage WHERE session = ?1 "
            "AND at + step > ?2 AND at <= ?3 AND coalesce(cpu, memory) IS NOT NULL GROUP BY at / ?4 ORDER BY 1",
            {SP_TRY(journal_rows::findSession(database, session)), epochMilliseconds(from), epochMilliseconds(to),
             std::max((to - from) / maxSteps, 1ms).count()},
            take);
    }));
    return steps;
}

Result<std::vector<UsageTotal>> UsageHistory::totals(const std::string &host, Timestamp since,
                                                     UsageGrouping grouping) const
{
    struct Group
    {
        UsageTotal total;
        std::map<std::int64_t, std::uint64_t> memoryByMinute;
        std::set<std::int64_t> sessionsWithDisk;
    };
    std::map<std::string, Group> groups;
    const auto take = [&](const SqlRow &row) {
        const UsageTotal own{row.text(1), row.text(2), row.text(3)};
        const UsageTotal named = grouping == UsageGrouping::Session ? own
                                 : grouping == UsageGrouping::Host  ? UsageTotal{own.host, own.host}
                                                                    : UsageTotal{{}, own.tenant, own.tenant};
        Group &group = groups.try_emplace(grouping == UsageGrouping::Session ? row.text(0) : named.name, Group{named})
                           .first->second;
        if (const std::optional<std::int64_t> cpu = row.integer(5))
            group.total.cpuSeconds = group.total.cpuSeconds.value_or(0) + static_cast<double>(*cpu) / 1e6;
        if (const std::optional<std::int64_t> memory = row.integer(6)) {
            const std::uint64_t together = group.memoryByMinute[row.integer(4).value_or(0)] += *memory;
            group.total.peakMemoryBytes = std::max(group.total.peakMemoryBytes.value_or(0), together);
        }
        if (const std::optional<std::int64_t> disk = row.integer(7);
            disk && group.sessionsWithDisk.insert(row.integer(0).value_or(0)).second)
            group.total.diskBytes = group.total.diskBytes.value_or(0) + *disk;
    };
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        return database.run(
            "WITH known AS MATERIALIZED (SELECT id, host, name, tenant, disk_at, "
                + (grouping == UsageGrouping::Session ? "disk" : journal_rows::presentDisk())
                + " AS disk FROM sessions) "
                  "SELECT id, host, name, tenant, at / 60000, sum(usage.cpu), max(memory), disk FROM known "
                  "LEFT JOIN usage ON session = id AND at > ?2 - 3600000 AND at + step > ?2 "
                  "WHERE ?1 IN ('', host) AND (at IS NOT NULL OR disk_at >= ?2) GROUP BY id, at / 60000",
            {host, epochMilliseconds(since)}, take);
    }));

    std::vector<UsageTotal> totals;
    totals.reserve(groups.size());
    for (const auto &[name, group] : groups)
        totals.push_back(group.total);
    std::ranges::sort(totals, {},
                      [](const UsageTotal &one) { return std::pair(-one.cpuSeconds.value_or(-1), one.name); });
    return totals;
}

} // namespace sandpiper
