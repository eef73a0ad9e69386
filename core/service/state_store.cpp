#include "core/service/state_store.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <array>

namespace sandpiper::service {
namespace {

// Times are milliseconds.
constexpr const char *stateTables = R"(
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        runtime TEXT NOT NULL,
        tenant TEXT NOT NULL,
        token TEXT NOT NULL,
        sandbox_name TEXT NOT NULL,
        stage INTEGER NOT NULL,
        created_at INTEGER NOT NULL,
        last_active INTEGER NOT NULL,
        last_event INTEGER NOT NULL,
        idle_allowed INTEGER);

    CREATE TABLE named_values (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    INSERT INTO named_values VALUES ('instance', lower(hex(randomblob(4))));
)";

Result<std::string> valueIn(Database &database, const std::string &name)
{
    std::string text;
    SP_TRY(database.run("SELECT value FROM named_values WHERE name = ?1", {name},
                        [&text](const SqlRow &row) { text = row.text(0); }));
    return text;
}

} // namespace

Result<std::unique_ptr<StateStore>> StateStore::open(const std::string &folder)
{
    SP_TRY(makePrivateFolder(folder));
    Result<Descriptor> lock = lockFile(path::join(folder, "service.lock"), Call().within(1s));
    if (failedWith(lock, ErrorKind::TimedOut))
        return fail(ErrorKind::Conflict, "Another service is using " + printable(folder) + ".", {},
                    "Stop it, or give this one another port or --state folder.");
    Descriptor held = SP_TRY(std::move(lock));
    std::unique_ptr<Database> database =
        SP_TRY(Database::open(path::join(folder, "service.sqlite"), {.firstVersion = 2, .tables = stateTables}));
    std::string instance = SP_TRY(valueIn(*database, "instance"));
    return std::make_unique<StateStore>(std::move(held), std::move(database), std::move(instance));
}

StateStore::StateStore(Descriptor lock, std::unique_ptr<Database> database, std::string instance)
    : m_lock(std::move(lock))
    , m_database(std::move(database))
    , m_instance(std::move(instance))
{}

Result<std::vector<SessionRecord>> StateStore::select(const std::string &condition, const SqlValue &parameter)
{
    std::vector<SessionRecord> records;
    const auto take = [&records](const SqlRow &row) {
        const auto number = [&row](int column) { return row.integer(column).value_or(0); };
        records.push_back({row.text(0), row.text(1), row.text(2), row.text(3), row.text(4),
                           static_cast<Stage>(number(5)), fromEpochMilliseconds(number(6)),
                           fromEpochMilliseconds(number(7)), number(8), std::optional<Milliseconds>(row.integer(9))});
    };
    const std::scoped_lock lock(m_mutex);
    SP_TRY(
        m_database->run("SELECT id, runtime, tenant, token, sandbox_name, stage, created_at, last_active, last_event, "
                        "idle_allowed FROM sessions WHERE "
                            + condition,
                        {parameter}, take));
    return records;
}

Result<std::vector<SessionRecord>> StateStore::sessions(Which which)
{
    return select(which == Which::Closed ? "stage = ?1" : "stage != ?1", static_cast<int>(Stage::Closed));
}

Result<std::optional<SessionRecord>> StateStore::session(const std::string &id)
{
    const std::vector<SessionRecord> found = SP_TRY(select("id = ?1", id));
    return found.empty() ? std::nullopt : std::optional(found.front());
}

Result<void> StateStore::put(const SessionRecord &record)
{
    const auto idleAllowed =
        record.idleAllowed ? std::optional<std::int64_t>(record.idleAllowed->count()) : std::nullopt;
    const std::scoped_lock lock(m_mutex);
    return m_database->run("INSERT OR REPLACE INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
                           {record.id, record.runtime, record.tenant, record.token, record.sandboxName,
                            static_cast<int>(record.stage), epochMilliseconds(record.createdAt),
                            epochMilliseconds(record.lastActive), record.lastEvent, idleAllowed});
}

Result<void> StateStore::noteUse(const SessionRecord &record)
{
    const std::scoped_lock lock(m_mutex);
    return m_database->run("UPDATE sessions SET last_active = max(last_active, ?3), last_event = max(last_event, ?4) "
                           "WHERE id = ?1 AND token = ?2",
                           {record.id, record.token, epochMilliseconds(record.lastActive), record.lastEvent});
}

Result<void> StateStore::forget(const std::string &id)
{
    const std::scoped_lock lock(m_mutex);
    return m_database->run("DELETE FROM sessions WHERE id = ?1", {id});
}

Result<std::string> StateStore::value(const std::string &name)
{
    const std::scoped_lock lock(m_mutex);
    return valueIn(*m_database, name);
}

Result<void> StateStore::setValue(const std::string &name, const std::string &text)
{
    const std::scoped_lock lock(m_mutex);
    return m_database->run("INSERT OR REPLACE INTO named_values VALUES (?1, ?2)", {name, text});
}

} // namespace sandpiper::service
