#include "core/store/period_summary.h"

#include "core/base/text.h"
#include "core/store/alert_log.h"
#include "core/store/join_log.h"
#include "core/store/journal_rows.h"
#include "core/store/usage_history.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace sandpiper {
namespace {

/// A shorter gap is a handover between two watchers, and the host's own history fills it.
constexpr Milliseconds minReportedGap = 10s;

class SummaryReader
{
public:
    SummaryReader(Database &database, const std::vector<std::string> &hosts, PeriodSummary &summary)
        : m_database(database)
        , m_hosts(hosts)
        , m_summary(summary)
        , m_since(epochMilliseconds(summary.since))
    {}

    Result<void> read()
    {
        SP_TRY(countCommands());
        SP_TRY(addUsage());
        SP_TRY(findFailures());
        for (auto &[key, session] : m_sessions) {
            if (std::ranges::count(m_hosts, key.host) > 0 && SP_TRY(describe(session)))
                m_summary.sessions.push_back(std::move(session));
        }
        for (const std::string &host : m_hosts)
            SP_TRY(readHostEvents(host));
        return {};
    }

private:
    PeriodSummary::Session &sessionAt(const SessionKey &key)
    {
        return m_sessions.try_emplace(key, PeriodSummary::Session{key}).first->second;
    }

    Result<void> countCommands()
    {
        using journal_rows::stored;
        const auto take = [this](const SqlRow &row) {
            PeriodSummary::Session &session = sessionAt({row.text(0), row.text(1)});
            session.name = row.text(2);
            session.commands = row.integer(3).value_or(0);
            session.failedCommands = row.integer(4).value_or(0);
        };
        return m_database.run(fmt::format("SELECT coalesce(owner_host, host), coalesce(owner_id, session_id), "
                                          "coalesce(owner_name, session_name), sum(commands), sum(failed) "
                                          "FROM (SELECT host, session_id, max(session_name) AS session_name, sum(kind "
                                          "= ?2) AS commands, sum(kind = ?2 AND {}) AS failed "
                                          "FROM events INDEXED BY events_by_time WHERE at >= ?1 AND session_id != '' "
                                          "AND actor != ?3 AND NOT is_folded AND NOT {} GROUP BY 1, 2) "
                                          "LEFT JOIN joins USING (host, session_id) GROUP BY 1, 2",
                                          journal_rows::failureCondition, JoinLog::repeatCondition()),
                              {m_since, stored(ActivityKind::Command), stored(Actor::Internal)}, take);
    }

    /// Whole steps come from the sums, and only the time before the first of them from the single measurements.
    Result<void> addUsage()
    {
        const std::int64_t step =
            (now() - m_summary.since < 47h ? UsageHistory::shortSumStep : UsageHistory::longSumStep).count();
        const auto take = [this](const SqlRow &row) {
            const SessionKey key{row.text(0), row.text(1)};
            const double seconds = static_cast<double>(row.integer(2).value_or(0)) / 1e6;
            // An idle container uses a little too.
            if (m_sessions.contains(key) || seconds >= 1)
                sessionAt(key).cpuSeconds = seconds;
        };
        return m_database.run("SELECT host, session_id, used FROM (SELECT session, sum(cpu) AS used FROM (SELECT "
                              "session, cpu FROM usage_sums WHERE step = ?3 AND at >= ?2 "
                              "UNION ALL SELECT session, usage.cpu FROM sessions CROSS JOIN usage ON session = id AND "
                              "at >= ?1 AND at < ?2) GROUP BY 1) "
                              "JOIN sessions ON id = session WHERE used IS NOT NULL",
                              {m_since, (m_since / step + 1) * step, step}, take);
    }

    Result<void> findFailures()
    {
        std::vector<ActivityEvent> events = SP_TRY(journal_rows::select(
            m_database,
            "INDEXED BY events_by_time WHERE at >= ?1 AND ((kind = ?2 AND (exit_code != 0 OR summary = ?3 OR problem "
            "!= '')) "
            "OR (starts_commands AND parent = 0 AND kind = ?4 AND exit_code != 0)) AND session_id != '' ORDER BY at",
            {m_since, journal_rows::stored(ActivityKind::Lifecycle), memoryKillSummary,
             journal_rows::stored(ActivityKind::Command)}));
        std::erase_if(events,
                      [](const ActivityEvent &event) { return event.exitCode && !isFailedExit(*event.exitCode); });
        SP_TRY(JoinLog::renameToOwners(m_database, events));
        for (const ActivityEvent &event : events) {
            PeriodSummary::Session &session = sessionAt({event.host, event.sessionId});
            const std::string cause = event.exitCode          ? lowercase(describeExit(*event.exitCode))
                                      : event.problem.empty() ? "out of memory"
                                                              : event.problem;
            session.failure = event.kind == ActivityKind::Command ? "agent " + cause : cause;
            session.failedAt = event.at;
        }
        return {};
    }

    /// Adds what else is known of the session, and returns whether it is an agent's.
    Result<bool> describe(PeriodSummary::Session &session)
    {
        bool isAgents = true;
        SP_TRY(m_database.run("SELECT name, tenant, " + journal_rows::presentDisk()
                                  + ", is_agents FROM sessions WHERE host = ?1 AND session_id = ?2",
                              {session.key.host, session.key.id}, [&](const SqlRow &row) {
                                  session.name = row.text(0);
                                  session.tenant = row.text(1);
                                  session.diskBytes = row.integer(2);
                                  isAgents = row.integer(3) == 1;
                              }));
        return isAgents;
    }

    Result<void> readHostEvents(const std::string &host)
    {
        for (ActivityEvent &event :
             SP_TRY(journal_rows::select(m_database,
                                         "INDEXED BY events_by_session WHERE host = ?1 AND "
                                         "session_id = '' AND at + coalesce(duration, 0) >= ?2 AND NOT is_folded",
                                         {host, m_since}))) {
            const auto begins = [&event](std::string_view start) { return event.summary.starts_with(start); };
            if (event.kind == ActivityKind::Gap
                && event.duration.value_or(event.at - m_summary.since) >= minReportedGap)
                m_summary.gaps.push_back(std::move(event));
            else if (std::ranges::any_of(
                         std::array{policyChangePrefix, policyDriftPrefix, policyAcceptedPrefix, restartedSummary},
                         begins))
                m_summary.policy.push_back(std::move(event));
        }
        return {};
    }

    Database &m_database;
    const std::vector<std::string> &m_hosts;
    PeriodSummary &m_summary;
    std::int64_t m_since;
    std::map<SessionKey, PeriodSummary::Session> m_sessions;
};

std::vector<PeriodSummary::Tenant> tenantsOf(const std::vector<PeriodSummary::Session> &sessions)
{
    std::map<std::string, PeriodSummary::Tenant> byName;
    double allSeconds = 0;
    for (const PeriodSummary::Session &session : sessions) {
        allSeconds += session.cpuSeconds.value_or(0);
        if (session.tenant.empty())
            continue;
        PeriodSummary::Tenant &tenant =
            byName.try_emplace(session.tenant, PeriodSummary::Tenant{session.tenant}).first->second;
        ++tenant.sessions;
        if (session.cpuSeconds)
            tenant.cpuSeconds = tenant.cpuSeconds.value_or(0) + *session.cpuSeconds;
        if (session.diskBytes)
            tenant.diskBytes = tenant.diskBytes.value_or(0) + *session.diskBytes;
    }

    std::vector<PeriodSummary::Tenant> tenants;
    for (auto &[name, tenant] : byName) {
        if (tenant.cpuSeconds && allSeconds > 0)
            tenant.cpuShare = *tenant.cpuSeconds / allSeconds;
        tenants.push_back(std::move(tenant));
    }
    std::ranges::stable_sort(tenants, std::greater(),
                             [](const auto &one) { return std::tie(one.cpuSeconds, one.diskBytes, one.sessions); });
    return tenants;
}

} // namespace

Result<PeriodSummary> PeriodSummary::read(Journal &journal, std::vector<std::string> hosts, Timestamp since)
{
    PeriodSummary summary;
    SP_TRY(journal.read([&hosts](Database &database) {
        return database.run("SELECT host FROM team_hosts", {}, [&hosts](const SqlRow &row) {
            if (std::ranges::count(hosts, row.text(0)) == 0)
                hosts.push_back(row.text(0));
        });
    }));
    SP_TRY(journal.read([&](Database &database) {
        summary = {since};
        return SummaryReader(database, hosts, summary).read();
    }));
    // A gap is recorded only once it has ended.
    for (const std::string &host : hosts) {
        const std::optional<Timestamp> lastWatched = SP_TRY(journal.coverage(host)).unwatchedSince();
        const bool wasWatched = lastWatched > Timestamp();
        if (lastWatched && now() - *lastWatched >= minReportedGap)
            summary.gaps.push_back({.at = wasWatched ? *lastWatched : since,
                                    .host = host,
                                    .kind = ActivityKind::Gap,
                                    .summary = wasWatched ? "Not watched since then" : "Never watched"});
    }
    summary.alerts = SP_TRY(AlertLog(journal).list(since));
    std::ranges::reverse(summary.alerts);
    std::erase_if(summary.alerts,
                  [&hosts](const Alert &alert) { return std::ranges::count(hosts, alert.subject.host) == 0; });

    std::ranges::stable_sort(summary.sessions, std::greater(),
                             [](const Session &one) { return std::tie(one.cpuSeconds, one.commands); });
    std::ranges::copy_if(summary.sessions, std::back_inserter(summary.failures),
                         [](const Session &one) { return !one.failure.empty(); });
    std::ranges::sort(summary.failures, std::greater(), &Session::failedAt);
    for (std::vector<ActivityEvent> *events : {&summary.policy, &summary.gaps})
        std::ranges::sort(*events, std::greater(), &ActivityEvent::at);
    summary.tenants = tenantsOf(summary.sessions);
    return summary;
}

std::int64_t PeriodSummary::commands() const
{
    return std::transform_reduce(sessions.begin(), sessions.end(), std::int64_t(), std::plus(),
                                 std::mem_fn(&Session::commands));
}

std::string PeriodSummary::causes() const
{
    std::map<std::string, size_t> counts;
    for (const Session &session : failures)
        ++counts[session.failure];
    std::multimap<size_t, std::string, std::greater<>> ranked;
    for (const auto &[cause, count] : counts)
        ranked.emplace(count, cause);

    std::vector<std::string> parts;
    for (const auto &[count, cause] : ranked)
        parts.push_back(fmt::format("{} {}", count, cause));
    return joined(parts, ", ");
}

} // namespace sandpiper
