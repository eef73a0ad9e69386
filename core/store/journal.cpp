#include "core/store/journal.h"

#include "core/base/path.h"
#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/hosts/host.h"
#include "core/store/journal_backlog.h"
#include "core/store/journal_rows.h"
#include "core/store/journal_search.h"

#include <fmt/format.h>

#include <csignal>
#include <unistd.h>

namespace sandpiper {
namespace {

using journal_rows::stored;

/// A watcher that has been silent for longer has been suspended, or its process id is another's by now.
constexpr Milliseconds maxSilence = 4 * HostObserver::heartbeat;

std::string fitForStoring(const std::string &text)
{
    // The text is masked before it is cut, or the cut could leave half a secret that no pattern knows.
    std::string masked = maskSecrets(text);
    if (masked.size() > Journal::maxSummaryLength)
        masked = std::string(firstBytes(masked, Journal::maxSummaryLength)) + "…";
    return masked;
}

/// Merges two reports of one event. Whoever reported first decides who the actor was.
ActivityEvent merged(ActivityEvent known, const ActivityEvent &report)
{
    const bool namesAnonymous = known.runId.empty() && !report.runId.empty();
    if (namesAnonymous)
        known.runId = report.runId;
    if (known.key.empty())
        known.key = report.key;
    if (known.summary.empty())
        known.summary = report.summary;
    if (known.problem.empty())
        known.problem = report.problem;
    if (!known.exitCode)
        known.exitCode = report.exitCode;
    if (report.phase == Phase::Ended && !known.duration && report.at != known.at)
        known.duration = std::max(report.at - known.at, 0ms);
    // The host's record of a start may be read after its end was seen.
    if (report.phase == Phase::Running && known.phase == Phase::Over && !known.duration && report.at < known.at) {
        known.duration = known.at - report.at;
        known.at = report.at;
    }
    if (report.duration)
        known.duration = report.duration;
    if (report.phase != Phase::Running)
        known.phase = Phase::Over;
    return known;
}

Result<std::optional<ActivityEvent>> earlierReport(Database &database, const ActivityEvent &report)
{
    std::vector<ActivityEvent> found =
        SP_TRY(journal_rows::select(database, "WHERE run_id = ?2 AND +host = ?1", {report.host, report.runId}));
    if (found.empty())
        found = SP_TRY(journal_rows::select(database,
                                            "WHERE key = ?2 AND +host = ?1 AND (run_id IS NULL OR ?3 = '') LIMIT 1",
                                            {report.host, report.key, report.runId}));
    return found.empty() ? std::nullopt : std::optional(found.front());
}

/// Returns the id of a run of ours that a new report resembles, and that no report from this host has been matched
/// with. It may have been started under another name for the same service.
Result<std::string> runResembling(Database &database, const ActivityEvent &report)
{
    constexpr Milliseconds maxLag = 60s;
    // A run's id is its likeness, a slash and more; "0" is the character after the slash.
    const std::vector<ActivityEvent> found = SP_TRY(journal_rows::select(
        database,
        "AS run WHERE run_id > ?2 || '/' AND run_id < ?2 || '0' AND abs(at - ?3) < ?4 AND NOT EXISTS ("
        "SELECT 1 FROM events WHERE run_id = run.run_id AND host = ?1 AND key IS NOT NULL) AND NOT EXISTS ("
        "SELECT 1 FROM events WHERE key = ?5 AND +host = ?1) ORDER BY abs(at - ?3) LIMIT 1",
        {report.host, report.likeness, epochMilliseconds(report.at), maxLag.count(), report.key}));
    return found.empty() ? "" : found.front().runId;
}

/// Stops showing as running the commands whose end can no longer be expected. An empty id means the whole host.
Result<void> abandonCommands(Database &database, const std::string &host, const std::string &id, Timestamp before)
{
    const std::int64_t revision = SP_TRY(journal_rows::nextRevision(database));
    return database.run(fmt::format("UPDATE events SET phase = ?1, revision = ?2 "
                                    "WHERE host = ?3 AND phase = ?4 AND at <= ?5 AND {}",
                                    id.empty() ? "?6 = ''" : "session_id = ?6"),
                        {stored(Phase::Over), revision, host, stored(Phase::Running), epochMilliseconds(before), id});
}

Result<void> recordOne(Database &database, ActivityEvent report)
{
    const auto forgottenUntil = SP_TRY(database.integer(
        "SELECT until FROM forgotten WHERE host = ?1 AND session_id = ?2", {report.host, report.sessionId}));
    if (epochMilliseconds(report.at) <= forgottenUntil)
        return {};

    for (const std::string &key : report.unlessKnown) {
        if (SP_TRY(database.integer("SELECT 1 FROM events WHERE key = ?2 AND +host = ?1", {report.host, key})))
            return {};
    }

    if (!report.likeness.empty())
        report.runId = SP_TRY(runResembling(database, report));

    // One engine may be saved under two names, and a run of ours is ours under both.
    const auto knownActor = SP_TRY(database.integer("SELECT max(actor) FROM events WHERE run_id = ?1", {report.runId}));
    report.actor = std::max(report.actor, static_cast<Actor>(knownActor.value_or(0)));
    report.summary = report.actor == Actor::Internal ? "" : fitForStoring(report.summary);
    report.problem = fitForStoring(report.problem);
    if (const std::optional<ActivityEvent> known = SP_TRY(earlierReport(database, report))) {
        ActivityEvent both = merged(*known, report);
        if (known->actor == Actor::Internal) {
            both = *known;
            both.key = report.likeness.empty() ? known->key : report.key;
        }
        return both == *known ? Result<void>() : journal_rows::store(database, both);
    }

    if (report.phase == Phase::Ended)
        report.phase = Phase::Over;
    if (report.endsCommands)
        SP_TRY(abandonCommands(database, report.host, report.sessionId, report.at));
    return journal_rows::store(database, report);
}

Result<void> recordAll(Database &database, std::span<const ActivityEvent> reports)
{
    return database.transaction([&]() -> Result<void> {
        for (const ActivityEvent &report : reports)
            SP_TRY(recordOne(database, report));
        return journal_search::extendIndex(database);
    });
}

Result<Journal::Coverage> coverageAt(Database &database, const std::string &host, Timestamp at)
{
    Journal::Coverage coverage;
    const auto take = [&](const SqlRow &row) {
        const Timestamp seen = fromEpochMilliseconds(row.integer(0).value_or(0));
        const auto process = static_cast<pid_t>(row.integer(1).value_or(0));
        coverage.watchedUntil = std::max<std::optional<Timestamp>>(coverage.watchedUntil, seen);
        coverage.watchedNow |= process > 0 && at - seen <= maxSilence && kill(process, 0) == 0;
    };
    SP_TRY(database.run("SELECT seen_at, process FROM watchers WHERE host = ?1", {host}, take));
    return coverage;
}

Result<void> recordGap(Database &database, const std::string &host, std::optional<Timestamp> from, Timestamp until)
{
    ActivityEvent gap{.at = from.value_or(until), .host = host, .kind = ActivityKind::Gap};
    if (from) {
        gap.duration = std::max(until - *from, 0ms);
        gap.summary = fmt::format("Not watching for {}; some events may be missing", formatElapsed(*gap.duration));
    } else {
        gap.summary = "Began watching; earlier events may be missing";
    }
    SP_TRY(abandonCommands(database, host, {}, until));
    SP_TRY(database.run("DELETE FROM watchers WHERE host = ?1", {host}));
    SP_TRY(database.run("DELETE FROM events WHERE +host = ?1 AND actor = ?2 AND at < ?3",
                        {host, stored(Actor::Internal), epochMilliseconds(until - Journal::maxCatchUpTime - 24h)}));
    return journal_rows::store(database, gap);
}

} // namespace

Journal::Journal(const std::string &dataFolder)
    : m_file(path::join(dataFolder, "journal.sqlite"))
    , m_backlog(std::make_unique<JournalBacklog>(dataFolder))
{}

Journal::~Journal()
{
    if (!m_backlog->isEmpty())
        m_backlog->flush(std::bind_front(&Journal::writeLate, this));
}

Result<void> Journal::writeLate(std::span<const ActivityEvent> reports)
{
    SP_TRY(open());
    return recordAll(*m_database, reports);
}

Result<void> Journal::open()
{
    // Another process may have set it aside.
    if (m_database && !m_database->hasMoved())
        return {};
    m_database.reset();
    m_database = SP_TRY(Database::open(m_file, journal_rows::schema()));
    return {};
}

template <typename Work>
auto Journal::withDatabase(Work work)
{
    const std::scoped_lock lock(m_mutex);
    m_backlog->flushIfDue(std::bind_front(&Journal::writeLate, this));
    const auto attempt = [&] { return open().and_then([&] { return work(*m_database); }); };
    auto outcome = attempt();
    if (failedWith(outcome, ErrorKind::Malformed) && startAfresh())
        outcome = attempt();
    return outcome;
}

Result<void> Journal::startAfresh()
{
    const std::string aside = SP_TRY(Database::setAsideIfDamaged(m_file));
    SP_TRY(open());
    if (aside.empty())
        return {};
    const ActivityEvent loss{.at = now(),
                             .kind = ActivityKind::Gap,
                             .summary = "The journal was damaged; earlier events are in " + printable(aside)};
    return m_database->transaction([&] { return journal_rows::store(*m_database, loss); });
}

Result<void> Journal::record(std::span<const ActivityEvent> reports)
{
    Result<void> written = withDatabase([&](Database &database) { return recordAll(database, reports); });
    if (!written) {
        const std::scoped_lock lock(m_mutex);
        m_backlog->add(reports);
    }
    return written;
}

bool Journal::hasBacklog()
{
    const std::scoped_lock lock(m_mutex);
    if (!m_backlog->isEmpty())
        m_backlog->flush(std::bind_front(&Journal::writeLate, this));
    return !m_backlog->isEmpty();
}

Result<std::vector<ActivityEvent>> Journal::search(const ActivityQuery &query)
{
    return withDatabase([&](Database &database) { return journal_search::latest(database, query); });
}

Result<std::int64_t> Journal::revision()
{
    return withDatabase([](Database &database) -> Result<std::int64_t> {
        return SP_TRY(database.integer("SELECT value FROM revision")).value_or(0);
    });
}

Result<std::vector<ActivityEvent>> Journal::changesSince(std::int64_t revision, const ActivityQuery &query)
{
    return withDatabase([&](Database &database) { return journal_search::changedSince(database, revision, query); });
}

Result<std::optional<ActivityEvent>> Journal::lastCommand(const SessionKey &session)
{
    return withDatabase([&](Database &database) -> Result<std::optional<ActivityEvent>> {
        const std::vector<ActivityEvent> found = SP_TRY(journal_rows::select(
            database, "WHERE host = ?1 AND session_id = ?2 AND kind = ?3 AND actor != ?4 ORDER BY at DESC LIMIT 1",
            {session.host, session.id, stored(ActivityKind::Command), stored(Actor::Internal)}));
        return found.empty() ? std::nullopt : std::optional(found.front());
    });
}

Result<bool> Journal::hasUnexportedWork(const SessionKey &session)
{
    return withDatabase([&](Database &database) -> Result<bool> {
        // The operator's commands and terminals, which have the id of a run, may have started an agent.
        const std::optional<std::int64_t> isWork = SP_TRY(database.integer(
            "SELECT NOT (kind = ?4 AND summary = ?5) FROM events WHERE host = ?1 AND session_id = ?2 "
            "AND (+actor = ?3 OR (+actor = ?6 AND +run_id IS NOT NULL) OR (kind = ?4 AND summary = ?5)) "
            "ORDER BY at DESC LIMIT 1",
            {session.host, session.id, stored(Actor::Agent), stored(ActivityKind::Action), exportedSummary,
             stored(Actor::Operator)}));
        return isWork == 1;
    });
}

Result<void> Journal::deleteBefore(Timestamp moment)
{
    return withDatabase([&](Database &database) -> Result<void> {
        if (!SP_TRY(database.integer("SELECT 1 FROM events WHERE at < ?1 LIMIT 1", {epochMilliseconds(moment)})))
            return {};
        return database.transaction([&]() -> Result<void> {
            SP_TRY(database.run(
                "DELETE FROM events WHERE id IN (SELECT id FROM events WHERE at < ?1 ORDER BY at LIMIT ?2)",
                {epochMilliseconds(moment), maxDeletedAtOnce}));
            SP_TRY(journal_rows::nextRevision(database));
            return {};
        });
    });
}

Result<void> Journal::forget(const SessionKey &session)
{
    return withDatabase([&](Database &database) -> Result<void> {
        SP_TRY(database.transaction([&]() -> Result<void> {
            // The host's clock may be ahead of ours.
            SP_TRY(database.run("INSERT OR REPLACE INTO forgotten SELECT ?1, ?2, max(?3, coalesce(max(at), 0)) "
                                "FROM events WHERE host = ?1 AND session_id = ?2",
                                {session.host, session.id, epochMilliseconds(now())}));
            SP_TRY(database.run("DELETE FROM events WHERE host = ?1 AND session_id = ?2", {session.host, session.id}));
            SP_TRY(journal_rows::nextRevision(database));
            return journal_search::rewriteIndex(database);
        }));
        // Otherwise the erased text stays in the write-ahead log.
        return database.run("PRAGMA wal_checkpoint(TRUNCATE)");
    });
}

Result<void> Journal::renameHost(const std::string &from, const std::string &to)
{
    return withDatabase([&](Database &database) {
        return database.transaction([&]() -> Result<void> {
            for (const char *table : {"events", "watchers", "forgotten"})
                SP_TRY(
                    database.run(fmt::format("UPDATE OR REPLACE {} SET host = ?2 WHERE host = ?1", table), {from, to}));
            SP_TRY(journal_rows::nextRevision(database));
            return {};
        });
    });
}

Result<void> Journal::noteWatching(const std::string &host, const std::string &watcher, Timestamp at)
{
    return withDatabase([&](Database &database) {
        return database.transaction([&]() -> Result<void> {
            const Coverage before = SP_TRY(coverageAt(database, host, at));
            if (!before.watchedNow)
                SP_TRY(recordGap(database, host, before.watchedUntil, at));
            return database.run("INSERT OR REPLACE INTO watchers VALUES (?1, ?2, ?3, ?4)",
                                {host, watcher, epochMilliseconds(at), getpid()});
        });
    });
}

Result<void> Journal::noteNotWatching(const std::string &host, const std::string &watcher, Timestamp lastSeen)
{
    return withDatabase([&](Database &database) {
        return database.run("UPDATE watchers SET process = NULL, seen_at = ?3 WHERE host = ?1 AND watcher = ?2",
                            {host, watcher, epochMilliseconds(lastSeen)});
    });
}

Result<Journal::Coverage> Journal::coverage(const std::string &host)
{
    return withDatabase([&](Database &database) { return coverageAt(database, host, now()); });
}

} // namespace sandpiper
