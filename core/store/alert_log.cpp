#include "core/store/alert_log.h"

#include "core/store/database.h"

#include <algorithm>

namespace sandpiper {
namespace {

Result<void> storeAlert(Database &database, const Alert &alert)
{
    if (alert.id != 0)
        return database.run("UPDATE alerts SET text = ?2, resolved_at = ?3 WHERE id = ?1 AND resolved_at IS NULL",
                            {alert.id, alert.text,
                             alert.resolvedAt ? std::optional(epochMilliseconds(*alert.resolvedAt)) : std::nullopt});
    return database.run("INSERT OR IGNORE INTO alerts VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, NULL, coalesce((SELECT "
                        "is_silenced FROM alerts "
                        "WHERE resolved_at > ?7 - ?8 AND kind = ?1 AND host = ?2 AND session_id = ?3 AND since = ?4 "
                        "ORDER BY resolved_at DESC LIMIT 1), 0))",
                        {nameOf(alert.kind), alert.subject.host, alert.subject.id, epochMilliseconds(alert.since),
                         alert.text, alert.tenant, epochMilliseconds(alert.raisedAt), AlertLog::quietTime.count()});
}

} // namespace

Result<std::vector<Alert>> AlertLog::list(Timestamp since) const
{
    std::vector<Alert> alerts;
    const auto take = [&alerts](const SqlRow &row) {
        const auto time = [&row](int column) { return fromEpochMilliseconds(row.integer(column).value_or(0)); };
        if (const std::optional<Alert::Kind> kind = alertKindNamed(row.text(1)))
            alerts.push_back({*kind,
                              {row.text(2), row.text(3)},
                              row.text(5),
                              time(4),
                              row.text(6),
                              row.integer(0).value_or(0),
                              time(7),
                              row.integer(8) ? std::optional(time(8)) : std::nullopt,
                              row.integer(9) == 1});
    };
    SP_TRY(m_journal.read([&](Database &database) {
        return database.run(
            "SELECT id, kind, host, session_id, since, text, tenant, raised_at, resolved_at, is_silenced FROM alerts "
            "WHERE resolved_at IS NULL OR resolved_at >= ?1",
            {epochMilliseconds(since)}, take);
    }));
    std::ranges::sort(alerts, {}, &Alert::id);
    return alerts;
}

Result<void> AlertLog::store(std::span<const Alert> alerts) const
{
    return m_journal.write([alerts](Database &database) -> Result<void> {
        for (const Alert &alert : alerts)
            SP_TRY(storeAlert(database, alert));
        return database.run("DELETE FROM alerts WHERE resolved_at < ?1", {epochMilliseconds(now() - keptFor)});
    });
}

Result<void> AlertLog::setSilenced(std::int64_t id, bool isSilenced) const
{
    return m_journal.write([=](Database &database) -> Result<void> {
        if (!SP_TRY(database.integer(
                "UPDATE alerts SET is_silenced = ?2 WHERE id = ?1 AND resolved_at IS NULL RETURNING id",
                {id, isSilenced})))
            return fail(ErrorKind::NotFound, "There is no open alert " + std::to_string(id) + ".");
        return {};
    });
}

} // namespace sandpiper
