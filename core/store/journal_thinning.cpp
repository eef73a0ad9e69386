#include "core/store/journal_thinning.h"

#include "core/store/journal_reports.h"
#include "core/store/journal_rows.h"
#include "core/store/program_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace sandpiper {

namespace {

/// This many of a command's first programs are kept for as long as any of its programs are.
constexpr int programsKeptLongest = 1000;
constexpr int maxProgramsThinnedAtOnce = 20'000;

/// This is the condition of the index events_to_thin.
const std::string thinnableEvents = "events INDEXED BY events_to_thin WHERE (output != '' OR source IN (1, 3, 4))";
const std::string ofOneSession = " AND host = ?1 AND session_id = ?2";

Result<std::map<SessionKey, std::uint64_t>> bytesBySession(Database &database)
{
    const auto ofTable = [](const char *table, const char *bytes) {
        return fmt::format(
            "SELECT host, session_id, (SELECT sum({}) FROM {} WHERE session = sessions.id) FROM sessions", bytes,
            table);
    };
    std::map<SessionKey, std::uint64_t> bytes;
    for (const std::string &query :
         {"SELECT host, session_id, sum(length(output) + iif(source IN (1, 3, 4) AND actor = 1, 400 + 2 * "
          "length(summary), 0)) FROM "
              + thinnableEvents + " GROUP BY 1, 2",
          std::string("SELECT host, session_id, sum(bytes) FROM program_totals CROSS JOIN events ON id = command GROUP "
                      "BY 1, 2"),
          ofTable("output", "length(bytes) + 40"), ofTable("changes", "length(path) + 40"), ofTable("usage", "40")})
        SP_TRY(database.run(query, {}, [&bytes](const SqlRow &row) {
            bytes[{row.text(0), row.text(1)}] += row.integer(2).value_or(0);
        }));
    return bytes;
}

std::uint64_t sumOf(const std::map<SessionKey, std::uint64_t> &bytes)
{
    std::uint64_t sum = 0;
    for (const auto &[session, count] : bytes)
        sum += count;
    return sum;
}

/// A flood of programs is the first to go, so that it does not cost the rest of its session's record. Returns whether
/// the session had one.
Result<bool> thinFlood(Database &database, const SessionKey &session, std::uint64_t sessionBytes)
{
    const std::vector<ActivityEvent> largest = SP_TRY(journal_rows::select(
        database,
        "WHERE id = (SELECT command FROM program_totals CROSS JOIN events ON id = command WHERE bytes > ?3"
            + ofOneSession + " ORDER BY bytes DESC LIMIT 1)",
        {session.host, session.id, sessionBytes / 20}));
    if (largest.empty())
        return false;

    const ActivityEvent &command = largest.front();
    std::int64_t bytes = 0;
    SP_TRY(database.run(
        "DELETE FROM programs WHERE id IN (SELECT id FROM programs WHERE command = ?1 AND below = 0 ORDER BY serial "
        "LIMIT ?2 OFFSET ?3) RETURNING length(CAST(summary || folder AS BLOB))",
        {command.id, maxProgramsThinnedAtOnce, programsKeptLongest},
        [&bytes](const SqlRow &row) { bytes += ProgramLog::bytesPerRow + row.integer(0).value_or(0); }));
    if (bytes == 0)
        return false;
    SP_TRY(
        database.run("UPDATE program_totals SET bytes = max(bytes - ?2, 0) WHERE command = ?1", {command.id, bytes}));
    const ActivityEvent gap{
        .at = command.at,
        .host = session.host,
        .sessionId = session.id,
        .sessionName = command.sessionName,
        .kind = ActivityKind::Gap,
        .summary = "Many of the programs that this command started were dropped, to stay within the disk budget",
        .key = fmt::format("thinned:{}", command.id)};
    SP_TRY(journal_reports::record(database, {&gap, 1}));
    return true;
}

/// Drops about the oldest quarter of what a session has.
Result<void> thinOldest(Database &database, const SessionKey &session)
{
    const std::optional<std::int64_t> number = SP_TRY(journal_rows::findSession(database, session));
    const std::string moments =
        "SELECT at FROM " + thinnableEvents + ofOneSession
        + " AND (output != '' OR actor = 1 OR id IN (SELECT command FROM program_totals)) "
          "UNION ALL SELECT at FROM output WHERE session = ?3 UNION ALL SELECT at FROM changes WHERE session = ?3 "
          "UNION ALL SELECT at FROM usage WHERE session = ?3";
    const std::int64_t until =
        SP_TRY(database.integer(
                   fmt::format("SELECT at FROM ({0}) ORDER BY at LIMIT 1 OFFSET (SELECT count(*) / 4 FROM ({0}))",
                               moments),
                   {session.host, session.id, number}))
            .value_or(0);

    const std::vector<SqlValue> bounds = {session.host, session.id, until};
    const std::string old = "SELECT id FROM " + thinnableEvents + ofOneSession + " AND at <= ?3";
    SP_TRY(ProgramLog::deleteOf(database, old, bounds));
    SP_TRY(database.run("DELETE FROM events WHERE id IN (" + old + " AND source IN (1, 3, 4) AND actor = 1)", bounds));
    SP_TRY(database.run("UPDATE events SET output = '' WHERE id IN (" + old + ")", bounds));
    for (const char *table : {"output", "changes", "usage"})
        SP_TRY(database.run(fmt::format("DELETE FROM {} WHERE session = ?1 AND at <= ?2", table), {number, until}));

    // One gap stands for all that the session has lost.
    const std::string key = "thinned:" + session.id;
    SP_TRY(database.run("DELETE FROM events WHERE key = ?2 AND +host = ?1", {session.host, key}));
    ActivityEvent gap{.at = fromEpochMilliseconds(until),
                      .host = session.host,
                      .sessionId = session.id,
                      .kind = ActivityKind::Gap,
                      .summary =
                          "Earlier programs, output, prompts and usage were dropped, to stay within the disk budget",
                      .key = key};
    SP_TRY(database.run("SELECT session_name FROM events WHERE host = ?1 AND session_id = ?2 ORDER BY at DESC LIMIT 1",
                        {session.host, session.id}, [&gap](const SqlRow &row) { gap.sessionName = row.text(0); }));
    return journal_reports::record(database, {&gap, 1});
}

} // namespace

Result<std::uint64_t> JournalThinning::bytesUsed() const
{
    std::uint64_t used = 0;
    SP_TRY(m_journal.read([&used](Database &database) {
        return bytesBySession(database).map([&used](const auto &bytes) { used = sumOf(bytes); });
    }));
    return used;
}

Result<void> JournalThinning::fitInto(std::uint64_t budget, const Call &call) const
{
    // Each step is a transaction of its own, so that nobody waits long for the journal.
    for (std::uint64_t before = UINT64_MAX; true;) {
        SP_TRY(call.check());
        std::map<SessionKey, std::uint64_t> bytes;
        SP_TRY(m_journal.read([&bytes](Database &database) {
            return bytesBySession(database).map([&bytes](auto counted) { bytes = std::move(counted); });
        }));
        const std::uint64_t used = sumOf(bytes);
        if (used <= budget || used == std::exchange(before, used))
            return {};

        std::vector<std::pair<SessionKey, std::uint64_t>> largest(bytes.begin(), bytes.end());
        std::ranges::sort(largest, std::greater(), [](const auto &one) { return one.second; });
        // Sessions of about one size are thinned in one round, because counting again is slow.
        std::uint64_t expected = used;
        for (const auto &one : largest) {
            if (expected <= budget || one.second < largest.front().second * 3 / 4)
                break;
            expected -= one.second / 4;
            SP_TRY(m_journal.write([&one](Database &database) -> Result<void> {
                return SP_TRY(thinFlood(database, one.first, one.second)) ? Result<void>()
                                                                          : thinOldest(database, one.first);
            }));
        }
    }
}

Result<void> JournalThinning::deleteBefore(Timestamp moment) const
{
    return m_journal.write([moment](Database &database) -> Result<void> {
        for (const char *table : {"output", "changes", "usage", "usage_sums", "disk"})
            SP_TRY(database.run(fmt::format("DELETE FROM {} WHERE at < ?1", table), {epochMilliseconds(moment)}));
        return database.run("DELETE FROM alerts WHERE resolved_at < ?1", {epochMilliseconds(moment)});
    });
}

} // namespace sandpiper
