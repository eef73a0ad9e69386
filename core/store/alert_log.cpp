#include "core/store/alert_log.h"

#include "core/store/database.h"

#include <algorithm>
#include <map>

namespace sandpiper {
namespace {

Result<void> storeAlert(Database &database, const Alert &alert)
{
    if (alert.id != 0)
        return database.run("UPDATE alerts SET text = ?2, resolved_at = ?3 WHERE id = ?1 AND resolved_at IS NULL",
                            {alert.id, alert.text,
                             alert.resolvedAt ? std::optional(epochMilliseconds(*alert.resolvedAt)) : std::nullopt});
    return database.run("INSERT OR IGNORE INTO alerts (kind, host, session_id, since, text, tenant, raised_at, "
                        "resolved_at, is_silenced) "
                        "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, NULL, coalesce((SELECT "
                        "is_silenced FROM alerts "
                        "WHERE resolved_at > ?7 - ?8 AND kind = ?1 AND host = ?2 AND session_id = ?3 AND since = ?4 "
                        "ORDER BY resolved_at DESC LIMIT 1), 0))",
                        {nameOf(alert.kind), alert.subject.host, alert.subject.id, epochMilliseconds(alert.since),
                         alert.text, alert.tenant, epochMilliseconds(alert.raisedAt), AlertLog::quietTime.count()});
}

Result<std::vector<Alert>> selectAlerts(Journal &journal, Timestamp since)
{
    std::vector<Alert> alerts;
    const auto take = [&alerts](const SqlRow &row) {
        if (const std::optional<Alert::Kind> kind = alertKindNamed(row.text(1)))
            alerts.push_back({.kind = *kind,
                              .subject = {row.text(2), row.text(3)},
                              .text = row.text(5),
                              .since = row.time(4).value_or(Timestamp()),
                              .tenant = row.text(6),
                              .id = row.integer(0).value_or(0),
                              .raisedAt = row.time(7).value_or(Timestamp()),
                              .resolvedAt = row.time(8),
                              .isSilenced = row.integer(9) == 1,
                              .teamId = row.integer(10).value_or(0),
                              .acknowledgedBy = row.text(11),
                              .isBeingAcknowledged = row.integer(12) == 1,
                              .isFetched = row.integer(10).has_value()});
    };
    SP_TRY(journal.read([&](Database &database) {
        return database.run(
            "SELECT id, kind, host, session_id, since, text, tenant, raised_at, resolved_at, is_silenced, "
            "team_id, acknowledged_by, is_being_acknowledged FROM alerts "
            "WHERE resolved_at IS NULL OR resolved_at >= ?1",
            {epochMilliseconds(since)}, take);
    }));
    std::ranges::sort(alerts, {}, &Alert::id);
    return alerts;
}

/// Returns whether two recorders' alerts of one kind and subject were open at about the same time.
bool areTwins(const Alert &one, const Alert &other)
{
    constexpr Milliseconds slack = 30s;
    const auto beganInTime = [slack](const Alert &first, const Alert &second) {
        return !second.resolvedAt || first.raisedAt <= *second.resolvedAt + slack;
    };
    return one.isFetched != other.isFetched && beganInTime(one, other) && beganInTime(other, one);
}

/// The one that was shown first stays for as long as it is open, so that the later is no news.
Alert oneForBoth(const Alert &first, const Alert &second)
{
    Alert both = first.resolvedAt && !second.resolvedAt ? second : first;
    const Alert &teams = first.isFetched ? first : second;
    both.teamId = teams.teamId;
    both.acknowledgedBy = teams.acknowledgedBy;
    both.isBeingAcknowledged = teams.isBeingAcknowledged;
    both.isSilenced = first.isSilenced || second.isSilenced;
    return both;
}

Failure noSuchAlert(std::int64_t id)
{
    return fail(ErrorKind::NotFound, "There is no open alert " + std::to_string(id) + ".");
}

} // namespace

Result<std::vector<Alert>> AlertLog::list(Timestamp since) const
{
    std::vector<Alert> alerts;
    std::multimap<std::pair<Alert::Kind, SessionKey>, size_t> single;
    for (const Alert &alert : SP_TRY(selectAlerts(m_journal, since))) {
        const auto [first, last] = single.equal_range({alert.kind, alert.subject});
        const auto twin =
            std::find_if(first, last, [&](const auto &one) { return areTwins(alerts[one.second], alert); });
        if (twin == last) {
            single.emplace(std::pair(alert.kind, alert.subject), alerts.size());
            alerts.push_back(alert);
        } else {
            alerts[twin->second] = oneForBoth(alerts[twin->second], alert);
            single.erase(twin);
        }
    }
    return alerts;
}

Result<std::vector<Alert>> AlertLog::listOwn(Timestamp since) const
{
    std::vector<Alert> alerts = SP_TRY(selectAlerts(m_journal, since));
    std::erase_if(alerts, std::mem_fn(&Alert::isFetched));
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
        // Its twin goes with it.
        if (!SP_TRY(database.integer("UPDATE alerts SET is_silenced = ?2 FROM alerts AS chosen WHERE chosen.id = ?1 "
                                     "AND chosen.resolved_at IS NULL "
                                     "AND alerts.resolved_at IS NULL AND (alerts.id = ?1 OR (alerts.team_id IS NULL) "
                                     "!= (chosen.team_id IS NULL)) "
                                     "AND (alerts.kind, alerts.host, alerts.session_id) = (chosen.kind, chosen.host, "
                                     "chosen.session_id) RETURNING alerts.id",
                                     {id, isSilenced})))
            return noSuchAlert(id);
        return {};
    });
}

Result<void> AlertLog::acknowledge(std::int64_t id) const
{
    const std::vector<Alert> open = SP_TRY(list());
    const auto alert = std::ranges::find(open, id, &Alert::id);
    if (alert == open.end())
        return noSuchAlert(id);
    if (alert->teamId == 0)
        return fail(ErrorKind::Unsupported, "Only an alert that a team's recorder has raised can be acknowledged.", {},
                    "Silence this one instead.");
    return m_journal.write([teamId = alert->teamId](Database &database) {
        return database.run("UPDATE alerts SET is_being_acknowledged = 1 WHERE team_id = ?1 AND resolved_at IS NULL "
                            "AND acknowledged_by = ''",
                            {teamId});
    });
}

} // namespace sandpiper
