#include "core/store/journal_rows.h"

#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "core/store/journal.h"

#include <fmt/format.h>

#include <array>

namespace sandpiper::journal_rows {
namespace {

// Times and durations are milliseconds.
constexpr const char *journalTables = R"(
    CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        revision INTEGER NOT NULL,
        at INTEGER NOT NULL,
        host TEXT NOT NULL,
        session_id TEXT NOT NULL,
        session_name TEXT NOT NULL,
        kind INTEGER NOT NULL,
        actor INTEGER NOT NULL,
        phase INTEGER NOT NULL,
        summary TEXT NOT NULL,
        problem TEXT NOT NULL,
        exit_code INTEGER,
        duration INTEGER,
        key TEXT,
        run_id TEXT);
    CREATE INDEX events_by_time ON events (at);
    CREATE INDEX events_by_revision ON events (revision);
    CREATE INDEX events_by_session ON events (host, session_id, at);
    CREATE INDEX events_by_key ON events (key) WHERE key IS NOT NULL;
    CREATE UNIQUE INDEX events_by_run ON events (run_id, host) WHERE run_id IS NOT NULL;

    CREATE TABLE revision (value INTEGER NOT NULL);
    INSERT INTO revision VALUES (0);

    CREATE TABLE watchers (
        host TEXT NOT NULL,
        watcher TEXT NOT NULL,
        seen_at INTEGER NOT NULL,
        process INTEGER,
        PRIMARY KEY (host, watcher));

    CREATE TABLE forgotten (
        host TEXT NOT NULL,
        session_id TEXT NOT NULL,
        until INTEGER NOT NULL,
        PRIMARY KEY (host, session_id));

    CREATE INDEX events_by_name ON events (host, session_name);
    CREATE INDEX events_by_host ON events (host, at);
    CREATE INDEX events_by_actor ON events (actor, at);

    -- With the blanks at its end, every character begins a trigram.
    CREATE VIEW event_texts AS
        SELECT id, summary || ' ' || problem || ' ' || host || '/' || session_name || '  ' AS text FROM events;
    CREATE VIRTUAL TABLE trigrams USING fts5 (
        text, content = event_texts, content_rowid = id, tokenize = trigram, detail = none, columnsize = 0);
    CREATE VIRTUAL TABLE trigram_places USING fts5vocab (trigrams, instance);

    -- Later events are not in the index yet. These triggers keep it true to the others.
    CREATE TABLE indexed_events (last_id INTEGER NOT NULL);
    INSERT INTO indexed_events VALUES (0);
    CREATE TRIGGER index_added AFTER INSERT ON events
    WHEN new.id <= (SELECT last_id FROM indexed_events) BEGIN
        INSERT INTO trigrams (rowid, text) SELECT id, text FROM event_texts WHERE id = new.id;
    END;
    CREATE TRIGGER unindex_deleted BEFORE DELETE ON events
    WHEN old.id <= (SELECT last_id FROM indexed_events) BEGIN
        INSERT INTO trigrams (trigrams, rowid, text) SELECT 'delete', id, text FROM event_texts WHERE id = old.id;
    END;
    CREATE TRIGGER unindex_renamed BEFORE UPDATE OF host ON events
    WHEN old.id <= (SELECT last_id FROM indexed_events) BEGIN
        INSERT INTO trigrams (trigrams, rowid, text) SELECT 'delete', id, text FROM event_texts WHERE id = old.id;
    END;
    CREATE TRIGGER index_renamed AFTER UPDATE OF host ON events
    WHEN new.id <= (SELECT last_id FROM indexed_events) BEGIN
        INSERT INTO trigrams (rowid, text) SELECT id, text FROM event_texts WHERE id = new.id;
    END;
)";

// A program's id is above every event's, so that a parent's id says which of the two it is.
constexpr const char *recordingTables = R"(
ALTER TABLE events ADD COLUMN source INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN folder TEXT NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN output TEXT NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN decision TEXT NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN input_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN output_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN starts_commands INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN is_folded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN log_key TEXT;
ALTER TABLE events ADD COLUMN parent INTEGER NOT NULL DEFAULT 0;
UPDATE events SET source = 2 WHERE kind IN (4, 5);
CREATE INDEX events_by_log_key ON events (log_key) WHERE log_key IS NOT NULL;
CREATE INDEX events_to_thin ON events (host, session_id, at) WHERE output != '' OR source IN (1, 3, 4);

CREATE TABLE programs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    command INTEGER NOT NULL,
    serial INTEGER NOT NULL,
    parent INTEGER NOT NULL,
    at INTEGER NOT NULL,
    summary TEXT NOT NULL,
    folder TEXT NOT NULL,
    phase INTEGER NOT NULL,
    problem TEXT NOT NULL,
    exit_code INTEGER,
    duration INTEGER,
    below INTEGER NOT NULL,
    UNIQUE (command, serial));
CREATE INDEX programs_by_parent ON programs (parent);
CREATE INDEX programs_running ON programs (command) WHERE phase = 1;
INSERT INTO sqlite_sequence VALUES ('programs', 1000000000000);
CREATE TABLE program_totals (command INTEGER PRIMARY KEY, count INTEGER NOT NULL, bytes INTEGER NOT NULL);

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    host TEXT NOT NULL,
    session_id TEXT NOT NULL,
    name TEXT NOT NULL,
    tenant TEXT NOT NULL,
    -- The latest reading of the CPU counter, which starts again with each start of the session.
    started_at INTEGER,
    measured_at INTEGER,
    cpu INTEGER,
    -- The latest checkpoint whose changes are on record, and when the files were last compared.
    checkpoint INTEGER NOT NULL DEFAULT 0,
    compared_at INTEGER,
    UNIQUE (host, session_id));
CREATE TABLE usage (
    session INTEGER NOT NULL,
    at INTEGER NOT NULL,
    step INTEGER NOT NULL,
    covered INTEGER NOT NULL,
    cpu INTEGER,
    memory INTEGER,
    disk INTEGER,
    PRIMARY KEY (session, at, step)) WITHOUT ROWID;
CREATE TABLE output (id INTEGER PRIMARY KEY, session INTEGER NOT NULL, at INTEGER NOT NULL, is_error INTEGER NOT NULL,
    bytes BLOB NOT NULL);
CREATE INDEX output_by_session ON output (session);
CREATE TABLE changes (
    session INTEGER NOT NULL,
    at INTEGER NOT NULL,
    path TEXT NOT NULL,
    status TEXT NOT NULL,
    checkpoint_before INTEGER NOT NULL,
    checkpoint_after INTEGER NOT NULL,
    is_guess INTEGER NOT NULL,
    PRIMARY KEY (session, at, path)) WITHOUT ROWID;
CREATE TABLE transcripts (
    session INTEGER NOT NULL,
    path TEXT NOT NULL,
    stamp TEXT NOT NULL,
    length INTEGER NOT NULL,
    digest TEXT NOT NULL,
    resume_at INTEGER NOT NULL,
    PRIMARY KEY (session, path)) WITHOUT ROWID;
CREATE TRIGGER forget_session AFTER DELETE ON sessions BEGIN
    DELETE FROM usage WHERE session = old.id;
    DELETE FROM output WHERE session = old.id;
    DELETE FROM changes WHERE session = old.id;
    DELETE FROM transcripts WHERE session = old.id;
END;
)";

// A session's row in `joins` says that another stands for it. `figures` orders the changes to the columns before it.
constexpr const char *operatingTables = R"(
    ALTER TABLE sessions ADD COLUMN is_agents INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE sessions ADD COLUMN disk INTEGER;
    ALTER TABLE sessions ADD COLUMN disk_at INTEGER;
    ALTER TABLE sessions ADD COLUMN changed_files INTEGER;
    ALTER TABLE sessions ADD COLUMN added_lines INTEGER;
    ALTER TABLE sessions ADD COLUMN deleted_lines INTEGER;
    ALTER TABLE sessions ADD COLUMN changed_at INTEGER;
    ALTER TABLE sessions ADD COLUMN reviewed_at INTEGER;
    ALTER TABLE sessions ADD COLUMN taken_as TEXT;
    ALTER TABLE sessions ADD COLUMN figures INTEGER;
    CREATE INDEX sessions_by_figures ON sessions (figures) WHERE figures IS NOT NULL;

    CREATE TABLE joins (
        host TEXT NOT NULL, session_id TEXT NOT NULL, owner_host TEXT NOT NULL, owner_id TEXT NOT NULL,
        owner_name TEXT NOT NULL, PRIMARY KEY (host, session_id)) WITHOUT ROWID;
    CREATE INDEX joins_by_owner ON joins (owner_host, owner_id);

    -- A row is added only when the size has changed.
    CREATE TABLE disk (
        session INTEGER NOT NULL, at INTEGER NOT NULL, bytes INTEGER NOT NULL, PRIMARY KEY (session, at)) WITHOUT ROWID;
    INSERT OR REPLACE INTO disk SELECT session, at, disk FROM usage WHERE disk IS NOT NULL;
    UPDATE sessions SET figures = id, (disk, disk_at) = (SELECT bytes, max(at) FROM disk WHERE session = id)
        WHERE id IN (SELECT session FROM disk);
    ALTER TABLE usage DROP COLUMN disk;

    -- Usage once more, in long steps and by time, for charts. `memory_time` is in kibibyte-seconds.
    CREATE TABLE usage_sums (
        step INTEGER NOT NULL, at INTEGER NOT NULL, session INTEGER NOT NULL, covered INTEGER NOT NULL, cpu INTEGER,
        memory INTEGER, memory_time INTEGER, PRIMARY KEY (step, at, session)) WITHOUT ROWID;
    INSERT INTO usage_sums
        SELECT length, at / length * length, session, sum(covered), sum(cpu), max(memory),
            sum(memory / 1024 * covered / 1000)
        FROM usage, (SELECT 900000 AS length UNION SELECT 21600000)
        WHERE coalesce(cpu, memory) IS NOT NULL GROUP BY 1, 2, 3;

    CREATE TABLE alerts (
        id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, host TEXT NOT NULL, session_id TEXT NOT NULL,
        since INTEGER NOT NULL, text TEXT NOT NULL, tenant TEXT NOT NULL, raised_at INTEGER NOT NULL,
        resolved_at INTEGER, is_silenced INTEGER NOT NULL);
    CREATE UNIQUE INDEX alerts_open ON alerts (host, session_id, kind, since) WHERE resolved_at IS NULL;
    CREATE INDEX alerts_by_end ON alerts (resolved_at);

    CREATE TRIGGER forget_session_figures AFTER DELETE ON sessions BEGIN
        DELETE FROM disk WHERE session = old.id;
        DELETE FROM usage_sums WHERE session = old.id;
    END;
)";

// The tables `team_…` belong to a console, except for `team_runs`. A session's `change` is when its row last changed,
// made unique. `own_revision` is 0 unless the event is the user's own, and does not move for news from the team.
constexpr const char *teamTables = R"(
    ALTER TABLE events ADD COLUMN operator TEXT NOT NULL DEFAULT '';
    ALTER TABLE events ADD COLUMN origin TEXT;
    ALTER TABLE events ADD COLUMN likeness TEXT NOT NULL DEFAULT '';
    ALTER TABLE events ADD COLUMN own_revision INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX events_by_origin ON events (origin) WHERE origin IS NOT NULL;
    CREATE INDEX events_own ON events (host, own_revision) WHERE own_revision > 0;

    ALTER TABLE sessions ADD COLUMN fetched_at INTEGER;
    ALTER TABLE sessions ADD COLUMN change INTEGER;
    UPDATE sessions SET change = id;
    CREATE INDEX sessions_by_change ON sessions (change);
    CREATE VIEW next_change AS SELECT max(coalesce(max(change), 0) + 1, strftime('%s') * 1000000) FROM sessions;
    CREATE TRIGGER session_added AFTER INSERT ON sessions BEGIN
        UPDATE sessions SET change = (SELECT * FROM next_change) WHERE id = new.id;
    END;
    CREATE TRIGGER session_changed AFTER UPDATE OF name, tenant, is_agents, disk_at ON sessions
    WHEN (old.name, old.tenant, old.is_agents, old.disk_at) IS NOT (new.name, new.tenant, new.is_agents, new.disk_at)
    BEGIN
        UPDATE sessions SET change = (SELECT * FROM next_change) WHERE id = new.id;
    END;
    CREATE TRIGGER session_joined AFTER INSERT ON joins BEGIN
        UPDATE sessions SET change = (SELECT * FROM next_change) WHERE host = new.owner_host AND session_id = new.owner_id;
    END;

    ALTER TABLE output ADD COLUMN team_id INTEGER;
    CREATE INDEX output_by_time ON output (at);

    ALTER TABLE alerts ADD COLUMN team_id INTEGER;
    ALTER TABLE alerts ADD COLUMN acknowledged_by TEXT NOT NULL DEFAULT '';
    ALTER TABLE alerts ADD COLUMN is_being_acknowledged INTEGER NOT NULL DEFAULT 0;
    DROP INDEX alerts_open;
    CREATE UNIQUE INDEX alerts_open ON alerts (host, session_id, kind, since) WHERE resolved_at IS NULL AND team_id IS NULL;
    CREATE UNIQUE INDEX alerts_by_team_id ON alerts (team_id, raised_at) WHERE team_id IS NOT NULL;

    CREATE TABLE team_runs (serial INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL, revision INTEGER NOT NULL);
    CREATE TABLE team_link (
        cursor TEXT NOT NULL, operator TEXT NOT NULL, problem TEXT NOT NULL, tried_at INTEGER, heard_at INTEGER,
        current_at INTEGER, is_current INTEGER NOT NULL);
    INSERT INTO team_link VALUES ('', '', '', NULL, NULL, NULL, 0);
    CREATE TABLE team_hosts (remote TEXT PRIMARY KEY, host TEXT NOT NULL, watched_until INTEGER) WITHOUT ROWID;
    CREATE TABLE team_matches (
        host TEXT PRIMARY KEY, place TEXT NOT NULL, since INTEGER NOT NULL, remote TEXT,
        reported INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;

    CREATE TABLE deliveries (
        target TEXT NOT NULL, alert INTEGER NOT NULL, is_over INTEGER NOT NULL, PRIMARY KEY (target, alert)) WITHOUT ROWID;
    CREATE TABLE delivery_problems (target TEXT PRIMARY KEY, since INTEGER NOT NULL, problem TEXT NOT NULL) WITHOUT ROWID;
)";

const std::string eventColumns = "at, host, session_id, session_name, kind, actor, phase, summary, problem, exit_code, "
                                 "duration, key, run_id, id, revision, source, folder, output, decision, input_tokens, "
                                 "output_tokens, starts_commands, is_folded, log_key, parent, "
                                 "operator, origin, likeness, own_revision";

ActivityEvent eventIn(const SqlRow &row)
{
    const auto number = [&row](int column) { return row.integer(column).value_or(0); };
    return {.at = fromEpochMilliseconds(number(0)),
            .host = row.text(1),
            .sessionId = row.text(2),
            .sessionName = row.text(3),
            .kind = static_cast<ActivityKind>(number(4)),
            .actor = static_cast<Actor>(number(5)),
            .phase = static_cast<Phase>(number(6)),
            .summary = row.text(7),
            .problem = row.text(8),
            .exitCode = row.integer(9),
            .duration = std::optional<Milliseconds>(row.integer(10)),
            .source = static_cast<ActivitySource>(number(15)),
            .folder = row.text(16),
            .output = row.text(17),
            .decision = row.text(18),
            .tokens = {number(19), number(20)},
            .startsCommands = number(21) != 0,
            .isFolded = number(22) != 0,
            .key = row.text(11),
            .runId = row.text(12),
            .logKey = row.text(23),
            .likeness = row.text(27),
            .operatorName = row.text(25),
            .origin = row.text(26),
            .isOwn = number(28) != 0,
            .id = number(13),
            .revision = number(14),
            .parent = number(24),
            .programs = number(29)};
}

} // namespace

Schema schema()
{
    return {.firstVersion = 2, .tables = journalTables, .migrations = {recordingTables, operatingTables, teamTables}};
}

Result<std::vector<ActivityEvent>> select(Database &database, const std::string &clauses,
                                          const std::vector<SqlValue> &parameters)
{
    std::vector<ActivityEvent> events;
    SP_TRY(database.run("SELECT " + eventColumns
                            + ", (SELECT count FROM program_totals WHERE command = id) FROM events " + clauses,
                        parameters, [&events](const SqlRow &row) { events.push_back(eventIn(row)); }));
    return events;
}

Result<void> store(Database &database, const ActivityEvent &event)
{
    const std::int64_t revision = SP_TRY(nextRevision(database));
    return database.run(
        "INSERT OR REPLACE INTO events (" + eventColumns
            + ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
              "nullif(?, ''), nullif(?, ''), nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, "
              "?, nullif(?, ''), ?, ?)",
        {epochMilliseconds(event.at),
         event.host,
         event.sessionId,
         event.sessionName,
         stored(event.kind),
         stored(event.actor),
         stored(event.phase),
         event.actor == Actor::Operator && !event.isOwn ? withoutOutputScript(event.summary) : event.summary,
         event.problem,
         event.exitCode,
         stored(event.duration),
         event.key,
         event.runId,
         event.id,
         revision,
         stored(event.source),
         event.folder,
         event.output,
         event.decision,
         event.tokens.input,
         event.tokens.output,
         event.startsCommands,
         event.isFolded,
         event.logKey,
         event.parent,
         event.operatorName,
         event.origin,
         event.likeness,
         event.isOwn ? revision : 0});
}

Result<std::int64_t> nextRevision(Database &database)
{
    return SP_TRY(database.integer("UPDATE revision SET value = value + 1 RETURNING value")).value_or(0);
}

std::string fitForStoring(const std::string &text)
{
    // The text is masked before it is cut, or the cut could leave half a secret that no pattern knows.
    std::string masked = maskSecrets(text);
    if (masked.size() > Journal::maxSummaryLength)
        masked = std::string(firstBytes(masked, Journal::maxSummaryLength)) + "…";
    return masked;
}

Result<std::optional<std::int64_t>> findSession(Database &database, const SessionKey &session)
{
    return database.integer("SELECT id FROM sessions WHERE host = ?1 AND session_id = ?2", {session.host, session.id});
}

Result<std::int64_t> storeSession(Database &database, const SessionInfo &session)
{
    return SP_TRY(database.integer(
                      "INSERT INTO sessions (host, session_id, name, tenant, is_agents) VALUES (?1, ?2, ?3, ?4, ?5) "
                      "ON CONFLICT DO UPDATE SET name = ?3, tenant = ?4, is_agents = ?5 RETURNING id",
                      {session.host, session.id, session.name, session.tenant,
                       !session.tool.empty() || !session.isContainer}))
        .value_or(0);
}

Result<bool> isForgotten(Database &database, const SessionKey &session, Timestamp at)
{
    return epochMilliseconds(at) <= SP_TRY(database.integer(
               "SELECT until FROM forgotten WHERE host = ?1 AND session_id = ?2", {session.host, session.id}));
}

Result<std::int64_t> storeOwner(Database &database, const SessionInfo &session)
{
    const std::optional<std::int64_t> owner = SP_TRY(database.integer(
        "SELECT id FROM joins JOIN sessions ON sessions.host = owner_host AND sessions.session_id = owner_id "
        "WHERE joins.host = ?1 AND joins.session_id = ?2",
        {session.host, session.id}));
    return owner ? *owner : storeSession(database, session);
}

std::string removalTime()
{
    return fmt::format("(SELECT iif(summary = '{}', events.at, NULL) FROM events WHERE events.host = sessions.host AND "
                       "events.session_id = sessions.session_id AND kind = {} ORDER BY events.at DESC LIMIT 1)",
                       removedSummary, stored(ActivityKind::Lifecycle));
}

std::string presentDisk()
{
    return "iif(" + removalTime() + " IS NULL, sessions.disk, NULL)";
}

} // namespace sandpiper::journal_rows
