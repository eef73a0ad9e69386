#include "core/store/database.h"

#include "core/base/path.h"
#include "core/base/system/damaged_files.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <sqlite3.h>

#include <sys/stat.h>

namespace sandpiper {
namespace {

constexpr Milliseconds maxLockWait = 10s;

void bindParameter(sqlite3_stmt *statement, int position, const SqlValue &value)
{
    if (const auto *text = std::get_if<std::string_view>(&value))
        sqlite3_bind_text(statement, position, text->empty() ? "" : text->data(), static_cast<int>(text->size()),
                          SQLITE_STATIC);
    else if (const auto &number = std::get<std::optional<std::int64_t>>(value))
        sqlite3_bind_int64(statement, position, *number);
}

} // namespace

std::optional<std::int64_t> SqlRow::integer(int column) const
{
    if (sqlite3_column_type(m_statement, column) == SQLITE_NULL)
        return std::nullopt;
    return sqlite3_column_int64(m_statement, column);
}

std::optional<Timestamp> SqlRow::time(int column) const
{
    const std::optional<std::int64_t> milliseconds = integer(column);
    return milliseconds ? std::optional(fromEpochMilliseconds(*milliseconds)) : std::nullopt;
}

std::string SqlRow::text(int column) const
{
    const auto *bytes = static_cast<const char *>(sqlite3_column_blob(m_statement, column));
    return bytes ? std::string(bytes, sqlite3_column_bytes(m_statement, column)) : std::string();
}

Result<std::unique_ptr<Database>> Database::open(const std::string &file, const Schema &schema)
{
    SP_TRY(makePrivateFolder(path::parent(file)));
    // Switching to the write-ahead log does not wait for other processes as everything else does.
    const Descriptor lock = SP_TRY(lockFile(file + ".lock", Call().within(maxLockWait)));
    // The file is created without opening it: closing a descriptor would drop the locks of this process's other
    // connections.
    mknod(file.c_str(), S_IFREG | 0600, 0);

    auto database = std::make_unique<Database>(file);
    SP_TRY(database->connect());
    SP_TRY(database->migrate(schema));
    return database;
}

Result<std::string> Database::setAsideIfDamaged(const std::string &file)
{
    const Descriptor lock = SP_TRY(lockFile(file + ".lock", Call().within(maxLockWait)));
    Database suspect(file);
    SP_TRY(suspect.connect());
    std::string verdict;
    const Result<void> checked =
        suspect.run("PRAGMA integrity_check(1)", {}, [&verdict](const SqlRow &row) { verdict = row.text(0); });
    if (!failedWith(checked, ErrorKind::Malformed))
        SP_TRY(checked);
    if (verdict == "ok")
        return "";

    // Set the file aside before closing it, since closing would otherwise write its log into it.
    std::string aside = SP_TRY(setAside(file));
    std::rename((file + "-wal").c_str(), (aside + "-wal").c_str());
    std::remove((file + "-shm").c_str());
    return aside;
}

Database::Database(std::string file)
    : m_file(std::move(file))
{}

Database::~Database()
{
    for (const auto &[sql, statement] : m_statements)
        sqlite3_finalize(statement);
    sqlite3_close(m_connection);
}

Result<void> Database::connect()
{
    if (sqlite3_open_v2(m_file.c_str(), &m_connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, nullptr)
        != SQLITE_OK)
        return failure();
    // SQLite's auxiliary files keep their disk space, without which the database could not even be read on a full disk.
    int keepsLog = 1;
    sqlite3_file_control(m_connection, "main", SQLITE_FCNTL_PERSIST_WAL, &keepsLog);
    sqlite3_busy_timeout(m_connection, static_cast<int>(maxLockWait.count()));
    return {};
}

bool Database::hasMoved() const
{
    int moved = 0;
    sqlite3_file_control(m_connection, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved != 0;
}

Result<void> Database::migrate(const Schema &schema)
{
    const std::int64_t stored = SP_TRY(integer("PRAGMA user_version")).value_or(0);
    const std::int64_t newest = schema.firstVersion + std::ssize(schema.migrations);
    if (stored != 0 && stored < schema.firstVersion)
        return fail(ErrorKind::Unsupported,
                    printable(m_file) + " has a format version that Sandpiper does not recognise.", {},
                    "Move it elsewhere to start a new one; Sandpiper has not changed it.");
    if (stored > newest)
        return fail(ErrorKind::Unsupported, printable(m_file) + " was written by a newer Sandpiper.", {},
                    "Upgrade Sandpiper; the file has been left as it is.");

    if (schema.shrinks && stored == 0)
        SP_TRY(run("PRAGMA auto_vacuum = FULL"));
    SP_TRY(run("PRAGMA journal_mode = WAL"));
    SP_TRY(run("PRAGMA synchronous = NORMAL"));
    SP_TRY(run("PRAGMA journal_size_limit = 16777216"));
    SP_TRY(run("PRAGMA secure_delete = ON"));
    // Without this pragma, a row that is replaced does not count as deleted.
    SP_TRY(run("PRAGMA recursive_triggers = ON"));
    for (std::int64_t version = stored == 0 ? schema.firstVersion : stored + 1; version <= newest; ++version) {
        const char *sql =
            version == schema.firstVersion ? schema.tables : schema.migrations[version - schema.firstVersion - 1];
        SP_TRY(transaction([&]() -> Result<void> {
            if (sqlite3_exec(m_connection, sql, nullptr, nullptr, nullptr) != SQLITE_OK)
                return failure();
            return run("PRAGMA user_version = " + std::to_string(version));
        }));
    }
    return {};
}

Result<void> Database::run(const std::string &sql, const std::vector<SqlValue> &parameters,
                           const std::function<void(const SqlRow &)> &eachRow)
{
    sqlite3_stmt *&statement = m_statements[sql];
    if (!statement && sqlite3_prepare_v2(m_connection, sql.c_str(), -1, &statement, nullptr) != SQLITE_OK)
        return failure();

    for (size_t index = 0; index < parameters.size(); ++index)
        bindParameter(statement, static_cast<int>(index + 1), parameters[index]);
    int step = sqlite3_step(statement);
    for (; step == SQLITE_ROW; step = sqlite3_step(statement)) {
        if (eachRow)
            eachRow(SqlRow(statement));
    }

    Result<void> outcome = step == SQLITE_DONE ? Result<void>() : failure();
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return outcome;
}

Result<std::optional<std::int64_t>> Database::integer(const std::string &sql, const std::vector<SqlValue> &parameters)
{
    std::optional<std::int64_t> value;
    SP_TRY(run(sql, parameters, [&value](const SqlRow &row) { value = row.integer(0); }));
    return value;
}

Result<void> Database::transaction(const std::function<Result<void>()> &work)
{
    SP_TRY(run("BEGIN IMMEDIATE"));
    Result<void> outcome = work().and_then([this] { return run("COMMIT"); });
    if (!outcome)
        ignoreFailure(run("ROLLBACK"));
    return outcome;
}

Failure Database::failure() const
{
    const int code = sqlite3_errcode(m_connection);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return fail(ErrorKind::Malformed, printable(m_file) + " is damaged.", sqlite3_errmsg(m_connection),
                    "Move it elsewhere to start a new one; Sandpiper has not changed it.");
    if (code == SQLITE_FULL || (code == SQLITE_IOERR && sqlite3_system_errno(m_connection) == ENOSPC))
        return failSystem("Could not write " + printable(m_file), ENOSPC);
    return fail(ErrorKind::Failed, printable(m_file) + " could not be used.", sqlite3_errmsg(m_connection));
}

} // namespace sandpiper
