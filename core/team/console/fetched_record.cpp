#include "core/team/console/fetched_record.h"

#include "core/base/text.h"
#include "core/store/join_log.h"
#include "core/store/journal_rows.h"
#include "core/store/journal_search.h"
#include "core/team/console/gap_folding.h"
#include "core/team/entry_merging.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace sandpiper::team {
namespace {

/// Stores one piece of news under our own names for its hosts.
class NewsStore
{
public:
    explicit NewsStore(Database &database)
        : m_database(database)
    {}

    Result<void> store(const News &news)
    {
        SP_TRY(m_database.run("SELECT remote, host FROM team_hosts", {},
                              [this](const SqlRow &row) { m_hosts[row.text(0)] = row.text(1); }));
        for (const SharedSession &session : news.sessions)
            SP_TRY(storeSession(session));
        for (ActivityEvent entry : news.entries) {
            entry.host = ours({entry.host}).host;
            SP_TRY(storeFetchedEntry(m_database, std::move(entry)));
        }
        for (const SharedUsage &usage : news.usage)
            SP_TRY(storeUsage(usage));
        for (const SharedOutput &output : news.output)
            SP_TRY(storeOutput(output));
        for (const Alert &alert : news.alerts)
            SP_TRY(storeAlert(alert));
        if (news.openAlerts)
            SP_TRY(dropAlertsExcept(*news.openAlerts));
        if (news.watchedUntil)
            SP_TRY(noteCoverage(*news.watchedUntil));
        SP_TRY(journal_search::extendIndex(m_database));
        return m_database.run("UPDATE team_link SET cursor = ?1, heard_at = ?2, problem = ''",
                              {news.cursor, epochMilliseconds(now())});
    }

private:
    [[nodiscard]] SessionKey ours(const SessionKey &remote) const
    {
        const auto known = m_hosts.find(remote.host);
        return {known == m_hosts.end() ? aliasOf(remote.host) : known->second, remote.id};
    }

    /// We may have joined a container with a session of a service that the team's recorder does not watch.
    Result<SessionKey> ownerOf(SessionKey key)
    {
        SessionKey owner = key;
        SP_TRY(m_database.run("SELECT owner_host, owner_id FROM joins WHERE host = ?1 AND session_id = ?2",
                              {key.host, key.id}, [&owner](const SqlRow &row) { owner = {row.text(0), row.text(1)}; }));
        return owner;
    }

    Result<std::int64_t> numberOf(const SessionKey &key)
    {
        const std::optional<std::int64_t> known = SP_TRY(journal_rows::findSession(m_database, key));
        return known ? *known
                     : journal_rows::storeSession(m_database, {.host = key.host, .id = key.id, .name = key.id});
    }

    Result<void> storeSession(const SharedSession &shared)
    {
        const SessionKey key = ours(shared.key);
        if (SP_TRY(journal_rows::isForgotten(m_database, key, shared.diskMeasuredAt.value_or(Timestamp()))))
            return {};
        const SessionInfo info{.host = key.host, .id = key.id, .name = shared.name, .tenant = shared.tenant};
        for (const SessionKey &part : shared.parts) {
            // Our own choice of an owner stands, or the two would keep changing places.
            if (SP_TRY(ownerOf(key)) == key && SP_TRY(ownerOf(ours(part))) == ours(part) && ours(part) != key)
                SP_TRY(JoinLog::noteOne(m_database, {ours(part), info}));
        }
        const std::int64_t number = SP_TRY(journal_rows::storeSession(m_database, info));
        SP_TRY(m_database.run("UPDATE sessions SET is_agents = ?2 WHERE id = ?1", {number, shared.isAgents}));
        if (shared.diskBytes.empty() || !shared.diskMeasuredAt)
            return {};

        const std::int64_t owner = SP_TRY(numberOf(SP_TRY(ownerOf(key))));
        for (const auto &[at, bytes] : shared.diskBytes)
            SP_TRY(UsageHistory::storeDisk(m_database, owner, at, bytes));
        return UsageHistory::storeDisk(m_database, owner, *shared.diskMeasuredAt, shared.diskBytes.rbegin()->second);
    }

    Result<void> storeUsage(const SharedUsage &usage)
    {
        const SessionKey key = SP_TRY(ownerOf(ours(usage.session)));
        std::span rows = usage.rows;
        while (!rows.empty() && SP_TRY(journal_rows::isForgotten(m_database, key, rows.front().at)))
            rows = rows.subspan(1);
        return rows.empty() ? Result<void>() : UsageHistory::storeFetched(m_database, SP_TRY(numberOf(key)), rows);
    }

    Result<void> storeOutput(const SharedOutput &output)
    {
        const SessionKey key = ours(output.session);
        if (SP_TRY(journal_rows::isForgotten(m_database, key, output.at)))
            return {};
        const std::int64_t number = SP_TRY(numberOf(key));
        SP_TRY(m_database.run("DELETE FROM output WHERE session = ?1 AND team_id IS NOT NULL AND +at < ?2",
                              {number, epochMilliseconds(output.keptSince)}));
        SP_TRY(
            m_database.run("INSERT INTO output SELECT NULL, ?1, ?2, ?3, CAST(?4 AS BLOB), ?5 WHERE NOT EXISTS "
                           "(SELECT 1 FROM output WHERE session = ?1 AND +at = ?2 AND team_id = ?5)",
                           {number, epochMilliseconds(output.at), output.piece.isError, output.piece.text, output.id}));
        return KeptOutput::trim(m_database, number);
    }

    Result<void> storeAlert(const Alert &alert)
    {
        const SessionKey named = ours(alert.subject);
        if (SP_TRY(journal_rows::isForgotten(m_database, named, alert.raisedAt)))
            return {};
        const SessionKey subject = SP_TRY(ownerOf(named));
        const std::string &remote = alert.subject.host;
        const std::string text =
            alert.text.starts_with(remote) ? named.host + alert.text.substr(remote.size()) : alert.text;
        return m_database.run(
            "INSERT INTO alerts (kind, host, session_id, since, text, tenant, raised_at, resolved_at, is_silenced, "
            "team_id, acknowledged_by) "
            "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 0, ?9, ?10) ON CONFLICT (team_id, raised_at) WHERE team_id IS NOT "
            "NULL "
            "DO UPDATE SET text = ?5, resolved_at = ?8, acknowledged_by = iif(?10 = '', acknowledged_by, ?10)",
            {nameOf(alert.kind), subject.host, subject.id, epochMilliseconds(alert.since), text, alert.tenant,
             epochMilliseconds(alert.raisedAt),
             alert.resolvedAt ? std::optional(epochMilliseconds(*alert.resolvedAt)) : std::nullopt, alert.id,
             alert.acknowledgedBy});
    }

    /// The recorder will never say how the others ended.
    Result<void> dropAlertsExcept(const std::vector<std::int64_t> &open)
    {
        const std::string ids = fmt::format("[{}]", fmt::join(open, ","));
        return m_database.run("DELETE FROM alerts WHERE resolved_at IS NULL AND team_id IS NOT NULL AND team_id NOT IN "
                              "(SELECT value FROM json_each(?1))",
                              {ids});
    }

    Result<void> noteCoverage(const std::map<std::string, Timestamp> &watchedUntil)
    {
        for (const auto &[remote, until] : watchedUntil) {
            SP_TRY(m_database.run("UPDATE team_hosts SET watched_until = ?2 WHERE remote = ?1",
                                  {remote, epochMilliseconds(until)}));
            SP_TRY(foldCoveredGaps(m_database, ours({remote}).host, until));
        }
        return m_database.run("UPDATE team_link SET is_current = 1, current_at = ?1", {epochMilliseconds(now())});
    }

    Database &m_database;
    std::map<std::string, std::string> m_hosts;
};

} // namespace

Result<std::string> FetchedRecord::cursor() const
{
    std::string text;
    SP_TRY(m_journal.read([&text](Database &database) {
        return database.run("SELECT cursor FROM team_link", {}, [&text](const SqlRow &row) { text = row.text(0); });
    }));
    return text;
}

Result<LinkStatus> FetchedRecord::status() const
{
    LinkStatus found;
    const auto take = [&found](const SqlRow &row) {
        found = {.operatorName = row.text(0), .problem = row.text(1), .triedAt = row.time(2), .currentAt = row.time(3)};
        if (!found.problem.empty())
            found.state = LinkStatus::Lost;
        else if (row.time(4) > now() - 3 * heartbeat)
            found.state = row.integer(5) == 1 ? LinkStatus::Live : LinkStatus::CatchingUp;
    };
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        SP_TRY(database.run("SELECT operator, problem, tried_at, current_at, heard_at, is_current FROM team_link", {},
                            take));
        return database.run("SELECT remote, host FROM team_hosts", {},
                            [&found](const SqlRow &row) { found.hosts[row.text(0)] = row.text(1); });
    }));
    return found;
}

Result<void> FetchedRecord::noteWelcome(const Welcome &welcome) const
{
    const std::map<std::string, std::string> known = SP_TRY(status()).hosts;
    return m_journal.write([&](Database &database) -> Result<void> {
        for (const auto &[remote, host] : known) {
            if (welcome.hosts.contains(remote))
                continue;
            SP_TRY(database.run("DELETE FROM team_hosts WHERE remote = ?1", {remote}));
            SP_TRY(database.run("UPDATE team_matches SET remote = NULL, since = ?2 WHERE remote = ?1",
                                {remote, epochMilliseconds(now())}));
        }
        for (const auto &[remote, identity] : welcome.hosts)
            SP_TRY(database.run("INSERT OR IGNORE INTO team_hosts VALUES (?1, ?2, NULL)", {remote, aliasOf(remote)}));
        return database.run("UPDATE team_link SET operator = ?1, problem = '', is_current = is_current AND "
                            "coalesce(heard_at, 0) > ?2 - ?3, heard_at = ?2",
                            {welcome.operatorName, epochMilliseconds(now()), (3 * heartbeat).count()});
    });
}

Result<void> FetchedRecord::store(const News &news) const
{
    return m_journal.write([&news](Database &database) { return NewsStore(database).store(news); });
}

Result<void> FetchedRecord::noteProblem(const std::string &problem) const
{
    return m_journal.write([&problem](Database &database) {
        return database.run("UPDATE team_link SET problem = ?1, tried_at = ?2, heard_at = NULL, is_current = 0",
                            {problem, epochMilliseconds(now())});
    });
}

Result<void> FetchedRecord::forgetRecorder() const
{
    return m_journal.write([](Database &database) -> Result<void> {
        for (const char *statement :
             {"DELETE FROM team_hosts", "DELETE FROM team_matches",
              "DELETE FROM alerts WHERE team_id IS NOT NULL AND resolved_at IS NULL",
              "UPDATE team_link SET cursor = '', operator = '', problem = '', heard_at = NULL, current_at = NULL"})
            SP_TRY(database.run(statement));
        return {};
    });
}

} // namespace sandpiper::team
