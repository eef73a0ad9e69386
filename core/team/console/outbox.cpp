#include "core/team/console/outbox.h"

#include "core/store/journal_rows.h"

#include <fmt/format.h>

namespace sandpiper::team {
namespace {

const std::string unreportedEntries = fmt::format(
    "FROM team_matches CROSS JOIN events INDEXED BY events_own ON events.host = team_matches.host AND own_revision > 0 "
    "AND own_revision > reported AND at >= max(since, ?1) AND kind IN ({}, {}) WHERE remote IS NOT NULL",
    journal_rows::stored(ActivityKind::Command), journal_rows::stored(ActivityKind::Action));
constexpr const char *unreportedAlerts = "FROM alerts WHERE resolved_at IS NULL AND is_being_acknowledged";

/// What a command printed, and where, stay on this computer.
ActivityEvent fitToReport(ActivityEvent entry, const std::string &remote)
{
    entry.host = remote;
    for (std::string *text : {&entry.output, &entry.folder, &entry.logKey, &entry.operatorName})
        text->clear();
    return entry;
}

} // namespace

Result<std::int64_t> Outbox::size() const
{
    std::int64_t count = 0;
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        count = SP_TRY(database.integer(fmt::format("SELECT (SELECT count(*) {} AND actor = ?2) + (SELECT count(*) {})",
                                                    unreportedEntries, unreportedAlerts),
                                        {epochMilliseconds(m_joinedAt), journal_rows::stored(Actor::Operator)}))
                    .value_or(0);
        return {};
    }));
    return count;
}

Result<Outbox::Batch> Outbox::next() const
{
    Batch batch;
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        batch = {{now()}};
        SP_TRY(database.run(
            fmt::format("SELECT team_id {} LIMIT ?1", unreportedAlerts), {maxEntriesPerReport},
            [&batch](const SqlRow &row) { batch.report.acknowledged.push_back(row.integer(0).value_or(0)); }));
        std::string remote;
        SP_TRY(database.run("SELECT events.host, remote " + unreportedEntries + " LIMIT 1",
                            {epochMilliseconds(m_joinedAt)}, [&](const SqlRow &row) {
                                batch.host = row.text(0);
                                remote = row.text(1);
                            }));
        if (remote.empty())
            return {};

        std::map<std::int64_t, std::int64_t> idsByRevision;
        SP_TRY(database.run("SELECT own_revision, id " + unreportedEntries
                                + " AND team_matches.host = ?2 ORDER BY own_revision LIMIT ?3",
                            {epochMilliseconds(m_joinedAt), batch.host, maxEntriesPerReport}, [&](const SqlRow &row) {
                                idsByRevision[row.integer(0).value_or(0)] = row.integer(1).value_or(0);
                            }));
        size_t bytes = 0;
        for (const auto &[revision, id] : idsByRevision) {
            batch.revision = revision;
            for (const ActivityEvent &entry : SP_TRY(journal_rows::select(database, "WHERE id = ?1", {id})))
                bytes += encodeEntry(batch.report.entries.emplace_back(fitToReport(entry, remote))).size();
            if (bytes > maxReportBytes / 2)
                break;
        }
        return {};
    }));
    return batch;
}

Result<void> Outbox::markStored(const Batch &batch) const
{
    return m_journal.write([&batch](Database &database) -> Result<void> {
        // If a colleague was quicker, the recorder says so next.
        for (const std::int64_t id : batch.report.acknowledged)
            SP_TRY(database.run(
                "UPDATE alerts SET is_being_acknowledged = 0, acknowledged_by = iif(acknowledged_by = '', "
                "(SELECT operator FROM team_link), acknowledged_by) WHERE team_id = ?1 AND is_being_acknowledged",
                {id}));
        return database.run("UPDATE team_matches SET reported = ?2 WHERE host = ?1", {batch.host, batch.revision});
    });
}

Result<std::set<std::string>> Outbox::hostsUsedSince(Timestamp since) const
{
    std::set<std::string> hosts;
    SP_TRY(m_journal.read([&](Database &database) {
        return database.run(
            "SELECT DISTINCT host FROM events INDEXED BY events_by_actor WHERE actor IN (?1, ?2) AND at >= ?3 AND "
            "own_revision > 0",
            {journal_rows::stored(Actor::Operator), journal_rows::stored(Actor::Internal), epochMilliseconds(since)},
            [&hosts](const SqlRow &row) { hosts.insert(row.text(0)); });
    }));
    return hosts;
}

} // namespace sandpiper::team
