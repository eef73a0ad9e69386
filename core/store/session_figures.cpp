#include "core/store/session_figures.h"

#include "core/store/database.h"
#include "core/store/journal_rows.h"

#include <fmt/format.h>

namespace sandpiper {
namespace {

const std::string selectFigures = "SELECT disk, disk_at, coalesce((SELECT bytes FROM disk WHERE session = id AND at <= "
                                  "disk_at - 3600000 ORDER BY at DESC LIMIT 1), "
                                  "(SELECT bytes FROM disk WHERE session = id ORDER BY at LIMIT 1)), changed_files, "
                                  "added_lines, deleted_lines, changed_at, "
                                  "reviewed_at, taken_as, host, session_id, figures FROM sessions WHERE ";

SessionFigures figuresIn(const SqlRow &row)
{
    const auto time = [&row](int column) {
        const std::optional<std::int64_t> at = row.integer(column);
        return at ? std::optional(fromEpochMilliseconds(*at)) : std::nullopt;
    };
    SessionFigures figures{row.integer(0), time(1), row.integer(2), {}, time(7), row.text(8)};
    if (const std::optional<std::int64_t> files = row.integer(3))
        figures.changes = {*files, row.integer(4), row.integer(5), time(6).value_or(Timestamp())};
    return figures;
}

} // namespace

Result<void> FigureLog::noteChanges(const SessionInfo &session, const ChangeCount &count) const
{
    return m_journal.write([&](Database &database) -> Result<void> {
        const std::int64_t number = SP_TRY(journal_rows::storeSession(database, session));
        return database.run(fmt::format("UPDATE sessions SET changed_files = ?2, added_lines = ?3, deleted_lines = ?4, "
                                        "changed_at = ?5, {} WHERE id = ?1",
                                        journal_rows::touchesFigures),
                            {number, count.files, count.addedLines, count.deletedLines, epochMilliseconds(count.at)});
    });
}

Result<void> FigureLog::noteReviewed(const SessionInfo &session, const std::string &takenAs) const
{
    return m_journal.write([&](Database &database) {
        return database.run(
            fmt::format("UPDATE sessions SET reviewed_at = ?3, taken_as = ?4, {} WHERE host = ?1 AND session_id = ?2",
                        journal_rows::touchesFigures),
            {session.host, session.id, epochMilliseconds(now()), takenAs});
    });
}

Result<SessionFigures> FigureLog::of(const SessionKey &session) const
{
    SessionFigures figures;
    SP_TRY(m_journal.read([&](Database &database) {
        return database.run(selectFigures + "host = ?1 AND session_id = ?2", {session.host, session.id},
                            [&figures](const SqlRow &row) { figures = figuresIn(row); });
    }));
    return figures;
}

Result<std::map<SessionKey, SessionFigures>> FigureLog::changedAfter(std::int64_t &position) const
{
    std::map<SessionKey, SessionFigures> changed;
    SP_TRY(m_journal.read([&](Database &database) {
        return database.run(selectFigures + "figures > ?1 ORDER BY figures", {position}, [&](const SqlRow &row) {
            changed[{row.text(9), row.text(10)}] = figuresIn(row);
            position = row.integer(11).value_or(position);
        });
    }));
    return changed;
}

} // namespace sandpiper
