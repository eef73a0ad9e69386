#include "core/store/journal.h"

#include "core/base/path.h"

#include "core/base/system/descriptor.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/hosts/host.h"
#include "core/store/file_changes.h"
#include "core/store/join_log.h"
#include "core/store/journal_backlog.h"
#include "core/store/journal_reports.h"
#include "core/store/journal_rows.h"
#include "core/store/journal_search.h"
#include "core/store/program_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace sandpiper {
namespace {

using journal_rows::stored;

/// A watcher that has been silent for longer has been suspended, or its process id is another's by now.
constexpr Milliseconds maxSilence = 4 * HostObserver::heartbeat;

Result<void> recordAll(Database &database, std::span<const ActivityEvent> reports)
{
    return database.transaction([&] { return journal_reports::record(database, reports); });
}

/// Unlike a signal, this is not fooled by a process that has ended and is waiting for its parent.
bool isAlive(pid_t process)
{
    const Descriptor handle(static_cast<int>(syscall(SYS_pidfd_open, process, 0)));
    pollfd ended{handle.get(), POLLIN, 0};
    return handle && poll(&ended, 1, 0) == 0;
}

Result<Journal::Coverage> coverageAt(Database &database, const std::string &host, Timestamp at)
{
    Journal::Coverage coverage;
    const auto take = [&](const SqlRow &row) {
        const Timestamp seen = fromEpochMilliseconds(row.integer(0).value_or(0));
        const auto process = static_cast<pid_t>(row.integer(1).value_or(0));
        coverage.watchedUntil = std::max<std::optional<Timestamp>>(coverage.watchedUntil, seen);
        coverage.watchedNow |= process > 0 && at - seen <= maxSilence && isAlive(process);
    };
    SP_TRY(database.run("SELECT seen_at, process FROM watchers WHERE host = ?1", {host}, take));
    SP_TRY(database.run("SELECT watched_until FROM team_hosts WHERE host = ?1", {host},
                        [&coverage](const SqlRow &row) { coverage.teamWatchedUntil = row.time(0); }));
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
    SP_TRY(journal_reports::abandonCommands(database, host, {}, until));
    SP_TRY(database.run("DELETE FROM watchers WHERE host = ?1", {host}));
    SP_TRY(database.run("DELETE FROM events WHERE +host = ?1 AND actor = ?2 AND at < ?3",
                        {host, stored(Actor::Internal), epochMilliseconds(until - Journal::maxCatchUpTime - 24h)}));
    return journal_rows::store(database, gap);
}

Result<void> eraseSession(Database &database, const SessionKey &session)
{
    // The host's clock may be ahead of ours.
    SP_TRY(database.run("INSERT OR REPLACE INTO forgotten SELECT ?1, ?2, max(?3, coalesce(max(at), 0)) "
                        "FROM events WHERE host = ?1 AND session_id = ?2",
                        {session.host, session.id, epochMilliseconds(now())}));
    SP_TRY(ProgramLog::deleteOf(database, "SELECT id FROM events WHERE host = ?1 AND session_id = ?2",
                                {session.host, session.id}));
    for (const char *table : {"sessions", "events", "joins", "alerts"})
        SP_TRY(database.run(fmt::format("DELETE FROM {} WHERE host = ?1 AND session_id = ?2", table),
                            {session.host, session.id}));
    return {};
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

Result<void> Journal::read(const std::function<Result<void>(Database &)> &work)
{
    return withDatabase(work);
}

Result<void> Journal::write(const std::function<Result<void>(Database &)> &work)
{
    return withDatabase([&](Database &database) { return database.transaction([&] { return work(database); }); });
}

Result<void> Journal::writeDurably(const std::function<Result<void>(Database &)> &work)
{
    return withDatabase([&](Database &database) -> Result<void> {
        SP_TRY(database.run("PRAGMA synchronous = FULL"));
        Result<void> written = database.transaction([&] { return work(database); });
        ignoreFailure(database.run("PRAGMA synchronous = NORMAL"));
        return written;
    });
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
    return withDatabase([&](Database &database) -> Result<std::vector<ActivityEvent>> {
        std::vector<ActivityEvent> events = SP_TRY(journal_search::latest(database, query));
        SP_TRY(FileChanges::countFor(database, events));
        return events;
    });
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
        // A service may tell of a command only once it has ended, but its engine does at once.
        std::vector<ActivityEvent> running = SP_TRY(journal_rows::select(
            database,
            "WHERE (host, session_id) IN (SELECT host, session_id FROM joins WHERE owner_host = ?1 AND owner_id = ?2) "
            "AND at > ?3 AND kind = ?4 AND +actor != ?5 AND phase = ?6 ORDER BY at DESC LIMIT 1",
            {session.host, session.id, found.empty() ? 0 : epochMilliseconds(std::min(found.front().end(), now())),
             stored(ActivityKind::Command), stored(Actor::Internal), stored(Phase::Running)}));
        if (!running.empty())
            return running.front();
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
            const std::string oldest = "SELECT id FROM events WHERE at < ?1 ORDER BY at LIMIT ?2";
            const std::vector<SqlValue> bounds = {epochMilliseconds(moment), maxDeletedAtOnce};
            SP_TRY(ProgramLog::deleteOf(database, oldest, bounds));
            SP_TRY(database.run("DELETE FROM events WHERE id IN (" + oldest + ")", bounds));
            SP_TRY(journal_rows::nextRevision(database));
            return {};
        });
    });
}

Result<void> Journal::forget(const SessionKey &session)
{
    return withDatabase([&](Database &database) -> Result<void> {
        SP_TRY(database.transaction([&]() -> Result<void> {
            for (const SessionKey &part : SP_TRY(JoinLog::partsOf(database, session)))
                SP_TRY(eraseSession(database, part));
            SP_TRY(eraseSession(database, session));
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
            for (const char *table :
                 {"events", "watchers", "forgotten", "sessions", "joins", "alerts", "team_hosts", "team_matches"})
                SP_TRY(
                    database.run(fmt::format("UPDATE OR REPLACE {} SET host = ?2 WHERE host = ?1", table), {from, to}));
            SP_TRY(database.run("UPDATE joins SET owner_host = ?2 WHERE owner_host = ?1", {from, to}));
            SP_TRY(journal_rows::nextRevision(database));
            return {};
        });
    });
}

Result<void> Journal::noteSessions(std::span<const SessionInfo> sessions)
{
    const auto isNotable = [](const SessionInfo &session) {
        return !session.tenant.empty() || (session.isContainer && session.tool.empty());
    };
    if (std::ranges::none_of(sessions, isNotable))
        return {};
    return write([&](Database &database) -> Result<void> {
        for (const SessionInfo &session : sessions) {
            if (isNotable(session))
                SP_TRY(journal_rows::storeSession(database, session));
        }
        return {};
    });
}

Result<std::vector<std::string>> Journal::tenants()
{
    std::vector<std::string> names;
    SP_TRY(read([&names](Database &database) {
        return database.run("SELECT DISTINCT tenant FROM sessions WHERE tenant != '' ORDER BY 1", {},
                            [&names](const SqlRow &row) { names.push_back(row.text(0)); });
    }));
    return names;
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

std::optional<Timestamp> Journal::Coverage::unwatchedSince() const
{
    if (watchedNow || teamWatchedUntil >= now() - maxSilence)
        return std::nullopt;
    return std::max(watchedUntil, teamWatchedUntil).value_or(Timestamp());
}

Result<Journal::Coverage> Journal::coverage(const std::string &host)
{
    return withDatabase([&](Database &database) { return coverageAt(database, host, now()); });
}

} // namespace sandpiper
