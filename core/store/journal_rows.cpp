#include "core/store/journal_rows.h"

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

const std::string eventColumns = "at, host, session_id, session_name, kind, actor, phase, summary, problem, exit_code, "
                                 "duration, key, run_id, id, revision";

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
            .key = row.text(11),
            .runId = row.text(12),
            .id = number(13),
            .revision = number(14)};
}

} // namespace

Schema schema()
{
    return {.firstVersion = 2, .tables = journalTables};
}

Result<std::vector<ActivityEvent>> select(Database &database, const std::string &clauses,
                                          const std::vector<SqlValue> &parameters)
{
    std::vector<ActivityEvent> events;
    SP_TRY(database.run("SELECT " + eventColumns + " FROM events " + clauses, parameters,
                        [&events](const SqlRow &row) { events.push_back(eventIn(row)); }));
    return events;
}

Result<void> store(Database &database, const ActivityEvent &event)
{
    const std::int64_t revision = SP_TRY(nextRevision(database));
    const auto duration = event.duration ? std::optional<std::int64_t>(event.duration->count()) : std::nullopt;
    return database.run("INSERT OR REPLACE INTO events (" + eventColumns
                            + ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
                              "nullif(?, ''), nullif(?, ''), nullif(?, 0), ?)",
                        {epochMilliseconds(event.at), event.host, event.sessionId, event.sessionName,
                         stored(event.kind), stored(event.actor), stored(event.phase), event.summary, event.problem,
                         event.exitCode, duration, event.key, event.runId, event.id, revision});
}

Result<std::int64_t> nextRevision(Database &database)
{
    return SP_TRY(database.integer("UPDATE revision SET value = value + 1 RETURNING value")).value_or(0);
}

} // namespace sandpiper::journal_rows
