#include "core/team/recorder/served_record.h"

#include "core/base/text.h"
#include "core/store/join_log.h"
#include "core/store/journal_rows.h"
#include "core/store/journal_search.h"
#include "core/team/entry_merging.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace sandpiper::team {
namespace {

/// A step of usage may still grow until the measurements that were under way have been stored.
constexpr Milliseconds usageSettlingTime = 15s;

/// A smaller difference between two clocks cannot be told from the time that a message takes.
constexpr Milliseconds minClockError = 2s;

Result<EncodedEntry> encodeForFollowers(Database &database, ActivityEvent entry)
{
    EncodedEntry encoded{{entry.revision, entry.id}};
    const bool isHelper = entry.actor == Actor::Internal;
    // Every watcher knows a health check for itself. What was sampled has only programs in it, which are not shared.
    if ((isHelper && !entry.isOwn && entry.operatorName.empty()) || entry.source == ActivitySource::Sampled)
        return encoded;

    if (entry.isOwn && entry.operatorName.empty())
        entry.operatorName = recorderName;
    if ((entry.key + entry.runId + entry.logKey + entry.origin).empty())
        entry.origin = fmt::format("{}:{}", epochMilliseconds(entry.at), entry.id);
    if (entry.parent != 0)
        SP_TRY(database.run("SELECT key FROM events WHERE id = ?1", {entry.parent},
                            [&entry](const SqlRow &row) { entry.parentKey = row.text(0); }));
    encoded.host = entry.host;
    encoded.json = encodeEntry(entry);
    return encoded;
}

Result<void> acknowledge(Database &database, std::int64_t id, const Operator &reporter)
{
    std::optional<ActivityEvent> entry;
    SP_TRY(database.run(
        "SELECT alerts.host, alerts.session_id, coalesce(name, alerts.session_id), text FROM alerts "
        "LEFT JOIN sessions USING (host, session_id) "
        "WHERE alerts.id = ?1 AND acknowledged_by = '' AND team_id IS NULL",
        {id}, [&entry](const SqlRow &row) {
            // Each console has its own name for the host, with which the text begins.
            const std::string text = row.text(3);
            entry = activityOf(
                {.host = row.text(0), .id = row.text(1), .name = row.text(2)}, ActivityKind::Action, Actor::Operator,
                "Acknowledge the alert: "
                    + (text.starts_with(row.text(0) + " ") ? "the host" + text.substr(row.text(0).size()) : text));
        }));
    if (!entry || !reporter.maySee(entry->host))
        return {};
    entry->origin = randomHex(24);
    SP_TRY(storeReportedEntry(database, *entry, reporter.name));
    return database.run("UPDATE alerts SET acknowledged_by = ?2 WHERE id = ?1", {id, reporter.name});
}

} // namespace

std::string Cursor::text() const
{
    return fmt::format("{} {} {} {} {} {} {} {} {}", run, scope, entries.revision, entries.id, sessions,
                       epochMilliseconds(usage), epochMilliseconds(outputAt), outputId, epochMilliseconds(alerts));
}

Cursor Cursor::parse(const std::string &text)
{
    const std::vector<std::string> words = split(text, ' ');
    if (words.size() != 9)
        return {};
    const auto number = [&words](size_t place) {
        return std::max<std::int64_t>(parseInteger<std::int64_t>(words[place]).value_or(0), 0);
    };
    const auto time = [&number](size_t place) { return std::min(fromEpochMilliseconds(number(place)), now()); };
    return {words[0], words[1], {number(2), number(3)}, number(4), time(5), time(6), number(7), time(8)};
}

Result<std::string> ServedRecord::beginRun()
{
    std::string run = randomHex(16);
    SP_TRY(m_journal.writeDurably([&run](Database &database) -> Result<void> {
        SP_TRY(database.run("INSERT INTO team_runs SELECT NULL, ?1, value FROM revision", {run}));
        return database.run("DELETE FROM team_runs WHERE serial <= last_insert_rowid() - 10000");
    }));
    return run;
}

Result<Cursor> ServedRecord::resume(Cursor cursor, const std::string &run, const Operator &reader)
{
    std::optional<std::int64_t> ownRun;
    std::optional<std::int64_t> nextStart;
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        ownRun = SP_TRY(database.integer("SELECT serial FROM team_runs WHERE id = ?1", {cursor.run}));
        nextStart = SP_TRY(database.integer("SELECT min(revision) FROM team_runs WHERE serial > ?1", {ownRun}));
        return {};
    }));
    const std::string scope = fingerprint(fmt::format("{}", fmt::join(reader.hosts, " ")));
    if (!ownRun || cursor.scope != scope)
        return Cursor{run, scope};
    cursor.run = run;
    if (nextStart)
        cursor.entries = std::min(cursor.entries, {*nextStart, INT64_MAX});
    return cursor;
}

Result<std::vector<EncodedEntry>> ServedRecord::entriesAfter(EntryPosition position)
{
    std::vector<EncodedEntry> page;
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        page.clear();
        for (ActivityEvent &entry :
             SP_TRY(journal_rows::select(database,
                                         "INDEXED BY events_by_revision WHERE revision >= ?1 AND (revision > ?1 OR id "
                                         "> ?2) ORDER BY revision, id LIMIT ?3",
                                         {position.revision, position.id, entriesPerPage})))
            page.push_back(SP_TRY(encodeForFollowers(database, std::move(entry))));
        return {};
    }));
    return page;
}

Result<bool> ServedRecord::addSessions(News &news, Cursor &cursor, const Operator &reader)
{
    constexpr int sessionsPerPage = 100;
    constexpr int maxSizes = 2000;
    std::vector<std::pair<std::int64_t, SharedSession>> page;
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        SP_TRY(database.run(
            "SELECT change, id, host, session_id, name, tenant, is_agents, disk_at FROM sessions WHERE change > ?1 "
            "ORDER BY change LIMIT ?2",
            {cursor.sessions, sessionsPerPage}, [&](const SqlRow &row) {
                cursor.sessions = row.integer(0).value_or(0);
                page.push_back(
                    {row.integer(1).value_or(0),
                     {{row.text(2), row.text(3)}, row.text(4), row.text(5), row.integer(6) == 1, {}, {}, row.time(7)}});
            }));
        for (auto &[number, session] : page) {
            if (!reader.maySee(session.key.host))
                continue;
            SharedSession &shared = news.sessions.emplace_back(std::move(session));
            shared.parts = SP_TRY(JoinLog::partsOf(database, shared.key));
            std::erase_if(shared.parts, [&reader](const SessionKey &part) { return !reader.maySee(part.host); });
            SP_TRY(database.run("SELECT at, bytes FROM disk WHERE session = ?1 ORDER BY at DESC LIMIT ?2",
                                {number, maxSizes}, [&shared](const SqlRow &row) {
                                    shared.diskBytes[row.time(0).value_or(Timestamp())] = row.integer(1).value_or(0);
                                }));
        }
        return {};
    }));
    return page.size() == sessionsPerPage;
}

Result<bool> ServedRecord::addOutput(News &news, Cursor &cursor, const Operator &reader)
{
    constexpr int piecesPerPage = 32;
    int count = 0;
    const auto take = [&](const SqlRow &row) {
        ++count;
        cursor.outputId = row.integer(0).value_or(0);
        cursor.outputAt = row.time(1).value_or(Timestamp());
        if (reader.maySee(row.text(2)))
            news.output.push_back({{row.text(2), row.text(3)},
                                   cursor.outputId,
                                   cursor.outputAt,
                                   row.time(4).value_or(Timestamp()),
                                   {row.integer(5) == 1, row.text(6)}});
    };
    SP_TRY(m_journal.read([&](Database &database) {
        return database.run(
            "SELECT output.id, at, host, session_id, (SELECT at FROM output AS kept WHERE kept.session = "
            "output.session "
            "ORDER BY kept.id LIMIT 1), is_error, bytes FROM output INDEXED BY output_by_time JOIN sessions ON "
            "sessions.id = session "
            "WHERE at >= ?1 AND (at > ?1 OR output.id > ?2) AND team_id IS NULL ORDER BY at, output.id LIMIT ?3",
            {epochMilliseconds(cursor.outputAt), cursor.outputId, piecesPerPage}, take);
    }));
    return count == piecesPerPage;
}

Result<UsageSweep> ServedRecord::beginSweep(Timestamp after, const Operator &reader)
{
    UsageSweep sweep{after, std::max(now() - usageSettlingTime, after), {}, after};
    SP_TRY(m_journal.read([&](Database &database) {
        return database.run("SELECT id, host, session_id FROM sessions WHERE id IN (SELECT session FROM usage_sums "
                            "WHERE step = ?1 AND at > ?2 - ?1)",
                            {(now() - after < 24h ? UsageHistory::shortSumStep : UsageHistory::longSumStep).count(),
                             epochMilliseconds(after)},
                            [&](const SqlRow &row) {
                                if (reader.maySee(row.text(1)))
                                    sweep.sessions.push_back({row.integer(0).value_or(0), {row.text(1), row.text(2)}});
                            });
    }));
    return sweep;
}

Result<bool> ServedRecord::addUsage(News &news, UsageSweep &sweep)
{
    constexpr int rowsPerPage = 2000;
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        for (std::ptrdiff_t count = 0; count < rowsPerPage && !sweep.sessions.empty();) {
            const auto &[number, key] = sweep.sessions.back();
            std::vector<UsageRow> rows =
                SP_TRY(UsageHistory::rowsOf(database, number, sweep.nextAfter, sweep.until, rowsPerPage));
            count += std::ssize(rows);
            const bool isWhole = rows.size() < rowsPerPage;
            // A long step and a short one may begin together, and a follower takes each moment only once.
            if (!isWhole)
                std::erase_if(rows, [last = rows.back().at](const UsageRow &row) { return row.at == last; });
            sweep.nextAfter = isWhole ? sweep.after : rows.back().at;
            if (!rows.empty())
                news.usage.push_back({key, std::move(rows)});
            if (isWhole)
                sweep.sessions.pop_back();
        }
        return {};
    }));
    return !sweep.sessions.empty();
}

Result<Stored> ServedRecord::store(Report report, const Operator &reporter)
{
    const Timestamp receivedAt = now();
    const Milliseconds clockError =
        std::chrono::abs(receivedAt - report.sentAt) < minClockError ? 0ms : receivedAt - report.sentAt;
    for (ActivityEvent &entry : report.entries)
        entry.at = std::clamp(entry.at + clockError, Timestamp(), receivedAt);

    Stored stored;
    SP_TRY(m_journal.writeDurably([&](Database &database) -> Result<void> {
        stored = {};
        for (const ActivityEvent &entry : report.entries) {
            if (!reporter.maySee(entry.host) || !SP_TRY(storeReportedEntry(database, entry, reporter.name)))
                ++stored.refused;
        }
        for (const std::int64_t id : report.acknowledged)
            SP_TRY(acknowledge(database, id, reporter));
        return journal_search::extendIndex(database);
    }));
    return stored;
}

} // namespace sandpiper::team
