#pragma once

#include "core/base/clock.h"
#include "core/base/result.h"

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace sandpiper {

using SqlValue = std::variant<std::optional<std::int64_t>, std::string_view>;

class SqlRow
{
public:
    explicit SqlRow(sqlite3_stmt *statement)
        : m_statement(statement)
    {}

    [[nodiscard]] std::optional<std::int64_t> integer(int column) const;
    [[nodiscard]] std::optional<Timestamp> time(int column) const;
    [[nodiscard]] std::string text(int column) const;

private:
    sqlite3_stmt *m_statement;
};

/// The tables of a database, in every version that has been released. Released SQL never changes: add a migration.
struct Schema
{
    int firstVersion = 1;
    const char *tables = "";              ///< Makes `firstVersion` from an empty file.
    std::vector<const char *> migrations; ///< Each one leads to the next version.
    bool shrinks = false;                 ///< The file gives the room of deleted rows back.
};

/// An SQLite file that other processes use too. Only one thread may use it at a time.
class Database
{
public:
    /// Opens or makes the file, readable by its owner alone. A file of an unknown version is refused and left
    /// untouched.
    [[nodiscard]] static Result<std::unique_ptr<Database>> open(const std::string &file, const Schema &schema);

    /// Sets a damaged file aside and returns its new path, or an empty string if the file is sound. It checks the whole
    /// file first, since another process may have replaced it already.
    [[nodiscard]] static Result<std::string> setAsideIfDamaged(const std::string &file);

    Database(const Database &) = delete;
    explicit Database(std::string file);
    ~Database();

    /// Returns whether the file has been renamed or deleted since it was opened.
    [[nodiscard]] bool hasMoved() const;

    /// Runs one statement, whose parameters are ?1, ?2 and so on.
    [[nodiscard]] Result<void> run(const std::string &sql, const std::vector<SqlValue> &parameters = {},
                                   const std::function<void(const SqlRow &)> &eachRow = {});

    /// Runs a query and returns the first column of its last row, if there is one.
    [[nodiscard]] Result<std::optional<std::int64_t>> integer(const std::string &sql,
                                                              const std::vector<SqlValue> &parameters = {});

    /// Runs `work` holding the write lock, and commits all of it or none.
    [[nodiscard]] Result<void> transaction(const std::function<Result<void>()> &work);

private:
    [[nodiscard]] Result<void> connect();
    [[nodiscard]] Result<void> migrate(const Schema &schema);
    [[nodiscard]] Failure failure() const;

    std::string m_file;
    sqlite3 *m_connection = nullptr;
    std::map<std::string, sqlite3_stmt *> m_statements;
};

} // namespace sandpiper
