#pragma once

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
    [[nodiscard]] std::string text(int column) const;

private:
    sqlite3_stmt *m_statement;
};

/// An SQLite file that other processes use too. For one thread at a time.
class Database
{
public:
    /// Opens or makes the file, owner-only. `migrations[n]` takes the schema from version n to n + 1, and a file of a
    /// later version is refused untouched.
    [[nodiscard]] static Result<std::unique_ptr<Database>> open(const std::string &file,
                                                                std::span<const char *const> migrations);

    /// Checks all of the file first, since another process may have replaced it already. Gives where it went, or
    /// nothing if it is sound.
    [[nodiscard]] static Result<std::string> setAsideIfDamaged(const std::string &file);

    Database(const Database &) = delete;
    explicit Database(std::string file);
    ~Database();

    /// Whether the file has been renamed or deleted since it was opened.
    [[nodiscard]] bool hasMoved() const;

    /// Runs one statement, whose parameters are ?1, ?2 and so on.
    [[nodiscard]] Result<void> run(const std::string &sql, const std::vector<SqlValue> &parameters = {},
                                   const std::function<void(const SqlRow &)> &eachRow = {});

    /// The first column of the last row, if there is one.
    [[nodiscard]] Result<std::optional<std::int64_t>> integer(const std::string &sql,
                                                              const std::vector<SqlValue> &parameters = {});

    /// Runs `work` holding the write lock, and keeps all of it or none.
    [[nodiscard]] Result<void> transaction(const std::function<Result<void>()> &work);

private:
    [[nodiscard]] Result<void> connect();
    [[nodiscard]] Result<void> migrate(std::span<const char *const> migrations);
    [[nodiscard]] Failure failure() const;

    std::string m_file;
    sqlite3 *m_connection = nullptr;
    std::map<std::string, sqlite3_stmt *> m_statements;
};

} // namespace sandpiper
